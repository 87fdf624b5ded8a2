#pragma once

#include "server/dispatch/dispatched_service.h"
#include "server/worker/host.h"

namespace graphd::server::worker {

// Binds graphd.worker.v1.Worker to its handlers.
class Service final : public DispatchedService<pb::Worker> {
 public:
  Service(Host& host, Dispatcher& dispatcher, Admission& admission);

 private:
  using Context = grpc::ServerContext;
  using Status = grpc::Status;

  Status Install(Context* context, grpc::ServerReader<pb::InstallRequest>* stream,
                 pb::InstallResponse* response) override;
  Status Put(Context* context, grpc::ServerReader<pb::Chunk>* stream,
             pb::PutResponse* response) override;
  Status Get(Context* context, const pb::Reference* request,
             grpc::ServerWriter<pb::Chunk>* stream) override;

  Host& host_;
};

}  // namespace graphd::server::worker
