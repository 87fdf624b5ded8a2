#include "server/master_service.h"

#include "server/handlers.h"
#include "server/streams.h"

namespace graphd::server {
namespace {

auto ReaderOf(OpenCall& call, auto* stream) {
  return [&call, stream](auto& message) {
    if (!call.AwaitClient([&] { return stream->Read(&message); })) return false;
    call.DropRequest();
    call.HoldRequest(message.ByteSizeLong());
    return true;
  };
}

auto WriterOf(OpenCall& call, auto* stream) {
  return [&call, stream](const auto& message) {
    return call.AwaitClient([&] { return stream->Write(message); });
  };
}

}  // namespace

MasterService::MasterService(runtime::Master& master, Dispatcher& dispatcher, Admission& admission)
    : DispatchedService(dispatcher, admission), master_(master), stream_{dispatcher, admission} {
  const auto handle = [this](auto&... arguments) { Handle(master_, arguments...); };
#define GRAPHD_UNARY(Rpc) Dispatch<v1::Rpc##Request, v1::Rpc##Response>(#Rpc, handle)
  GRAPHD_UNARY(CreateSession);
  GRAPHD_UNARY(ExtendGraph);
  GRAPHD_UNARY(Run);
  GRAPHD_UNARY(PartialRun);
  GRAPHD_UNARY(AdoptHandle);
  GRAPHD_UNARY(Checkpoint);
  GRAPHD_UNARY(DescribeSession);
  GRAPHD_UNARY(DescribePlan);
  GRAPHD_UNARY(ListHandles);
  GRAPHD_UNARY(ListSessions);
  GRAPHD_UNARY(ListDevices);
  GRAPHD_UNARY(ListOps);
  GRAPHD_UNARY(ReleaseHandles).rpc.vital = true;
  GRAPHD_UNARY(KeepAlive).rpc.vital = true;
  GRAPHD_UNARY(CancelRequests).rpc.vital = true;
  GRAPHD_UNARY(CloseSession).rpc.vital = true;
#undef GRAPHD_UNARY

  const int index = IndexOf(v1::StreamRequest::descriptor());
  MarkMethodAsync(index);
  stream_.wait = [this, index, queue = dispatcher.queue()](auto* context, auto* stream, void* tag) {
    RequestAsyncBidiStreaming(index, context, stream, queue, queue, tag);
  };
  stream_.act = [this](auto&&... arguments) { ServeCalls(master_, arguments...); };
}

void MasterService::Start() {
  AwaitUnaryCalls();
  AwaitCalls(stream_);
}

grpc::Status MasterService::Upload(Context* context, grpc::ServerReader<v1::UploadRequest>* stream,
                                   v1::UploadResponse* response) {
  return Transfer("Upload", *context, [&](OpenCall& call, const Caller& caller) {
    ServeUpload(master_, caller, ReaderOf(call, stream), *response);
  });
}

grpc::Status MasterService::Download(Context* context, const v1::DownloadRequest* request,
                                     grpc::ServerWriter<v1::DownloadResponse>* stream) {
  return Transfer("Download", *context, [&](OpenCall& call, const Caller& caller) {
    call.HoldRequest(request->ByteSizeLong());
    ServeDownload(master_, caller, *request, WriterOf(call, stream));
  });
}

grpc::Status MasterService::ImportModel(
    Context* context,
    grpc::ServerReaderWriter<v1::ImportModelResponse, v1::ImportModelRequest>* stream) {
  return Transfer("ImportModel", *context, [&](OpenCall& call, const Caller& caller) {
    ServeImport(master_, caller, ReaderOf(call, stream), WriterOf(call, stream));
  });
}

grpc::Status MasterService::Transfer(std::string_view rpc, Context& context,
                                     absl::FunctionRef<void(OpenCall&, const Caller&)> serve) {
  OpenCall call(admission_, {rpc}, context);
  return call.Conclude(call.Serve([&] { return context.IsCancelled(); },
                                  [&](const Caller& caller) { serve(call, caller); }));
}

}  // namespace graphd::server
