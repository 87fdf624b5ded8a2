#include "server/master_service.h"

#include "server/dispatch/transfer.h"
#include "server/handlers.h"
#include "server/streams.h"

namespace graphd::server {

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
  return Transfer(admission_, "Upload", *context, [&](OpenCall& call, const Caller& caller) {
    ServeUpload(master_, caller, ReaderOf(call, stream), *response);
  });
}

grpc::Status MasterService::Download(Context* context, const v1::DownloadRequest* request,
                                     grpc::ServerWriter<v1::DownloadResponse>* stream) {
  return Transfer(admission_, "Download", *context, [&](OpenCall& call, const Caller& caller) {
    call.HoldRequest(request->ByteSizeLong());
    ServeDownload(master_, caller, *request, WriterOf(call, stream));
  });
}

grpc::Status MasterService::ImportModel(
    Context* context,
    grpc::ServerReaderWriter<v1::ImportModelResponse, v1::ImportModelRequest>* stream) {
  return Transfer(admission_, "ImportModel", *context, [&](OpenCall& call, const Caller& caller) {
    ServeImport(master_, caller, ReaderOf(call, stream), WriterOf(call, stream));
  });
}

}  // namespace graphd::server
