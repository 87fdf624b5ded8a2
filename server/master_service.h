#pragma once

#include "graphd/v1/master.grpc.pb.h"
#include "server/dispatch/dispatched_service.h"
#include "server/dispatch/stream_call.h"

namespace graphd::server {

// graphd.v1.Master. Transfers are served the plain way, on gRPC's own threads; all else goes
// through the Dispatcher.
class MasterService final : public DispatchedService<v1::Master> {
 public:
  MasterService(runtime::Master& master, Dispatcher& dispatcher, Admission& admission);

  // The server has started.
  void Start();

 private:
  using Context = grpc::ServerContext;
  using Status = grpc::Status;

  Status Upload(Context* context, grpc::ServerReader<v1::UploadRequest>* stream,
                v1::UploadResponse* response) override;
  Status Download(Context* context, const v1::DownloadRequest* request,
                  grpc::ServerWriter<v1::DownloadResponse>* stream) override;
  Status ImportModel(
      Context* context,
      grpc::ServerReaderWriter<v1::ImportModelResponse, v1::ImportModelRequest>* stream) override;

  runtime::Master& master_;
  StreamMethod stream_;
};

}  // namespace graphd::server
