#include "server/master_service.h"

#include "server/streams.h"

namespace graphd::server {
namespace {

auto ReaderOf(auto* stream) {
  return [stream](auto& message) { return stream->Read(&message); };
}

auto WriterOf(auto* stream) {
  return [stream](const auto& message) { return stream->Write(message); };
}

}  // namespace

MasterService::MasterService(runtime::Master& master, Dispatcher& dispatcher)
    : master_(master), run_{dispatcher}, partial_run_{dispatcher}, stream_{dispatcher} {
  grpc::ServerCompletionQueue* queue = dispatcher.queue();
  run_.wait = [=, this](auto* context, auto* request, auto* responder, void* tag) {
    RequestRun(context, request, responder, queue, queue, tag);
  };
  partial_run_.wait = [=, this](auto* context, auto* request, auto* responder, void* tag) {
    RequestPartialRun(context, request, responder, queue, queue, tag);
  };
  stream_.wait = [=, this](auto* context, auto* stream, void* tag) {
    RequestStream(context, stream, queue, queue, tag);
  };
  const auto handle = [this](auto&... arguments) { Handle(master_, arguments...); };
  run_.act = handle;
  partial_run_.act = handle;
  stream_.act = [this](auto&&... arguments) { ServeCalls(master_, arguments...); };
}

void MasterService::AwaitCalls() {
  RunCall::Await(run_);
  PartialRunCall::Await(partial_run_);
  CallStream::Await(stream_);
}

grpc::Status MasterService::Upload(Context* context, grpc::ServerReader<v1::UploadRequest>* stream,
                                   v1::UploadResponse* response) {
  return ServeHere(*context, [&](const Caller& caller) {
    ServeUpload(master_, caller, ReaderOf(stream), *response);
  });
}

grpc::Status MasterService::Download(Context* context, const v1::DownloadRequest* request,
                                     grpc::ServerWriter<v1::DownloadResponse>* stream) {
  return ServeHere(*context, [&](const Caller& caller) {
    ServeDownload(master_, caller, *request, WriterOf(stream));
  });
}

grpc::Status MasterService::ImportModel(
    Context* context,
    grpc::ServerReaderWriter<v1::ImportModelResponse, v1::ImportModelRequest>* stream) {
  return ServeHere(*context, [&](const Caller& caller) {
    ServeImport(master_, caller, ReaderOf(stream), WriterOf(stream));
  });
}

}  // namespace graphd::server
