#include "server/worker/service.h"

#include "server/dispatch/transfer.h"
#include "server/worker/handlers.h"

namespace graphd::server::worker {

Service::Service(Host& host, Dispatcher& dispatcher, Admission& admission)
    : DispatchedService(dispatcher, admission), host_(host) {
  const auto handle = [this](auto&... arguments) { Handle(host_, arguments...); };
  Dispatch<pb::HelloRequest, pb::HelloResponse>("Hello", handle).rpc.vital = true;
  Dispatch<pb::RunRequest, pb::RunResponse>("Run", handle);
  Dispatch<pb::PeekRequest, pb::PeekResponse>("Peek", handle);
}

grpc::Status Service::Install(Context* context, grpc::ServerReader<pb::InstallRequest>* stream,
                              pb::InstallResponse*) {
  return Transfer(admission_, "Install", *context, [&](OpenCall& call, const Caller& caller) {
    ServeInstall(host_, caller, ReaderOf(call, stream));
  });
}

grpc::Status Service::Put(Context* context, grpc::ServerReader<pb::Chunk>* stream,
                          pb::PutResponse*) {
  return Transfer(admission_, "Put", *context,
                  [&](OpenCall& call, const Caller&) { ServePut(host_, ReaderOf(call, stream)); });
}

grpc::Status Service::Get(Context* context, const pb::Reference* request,
                          grpc::ServerWriter<pb::Chunk>* stream) {
  return Transfer(admission_, "Get", *context, [&](OpenCall& call, const Caller&) {
    ServeGet(host_, *request, WriterOf(call, stream));
  });
}

}  // namespace graphd::server::worker
