#pragma once

#include "graphd/v1/master.grpc.pb.h"
#include "server/dispatched_calls.h"
#include "server/handlers.h"

namespace graphd::server {

// graphd.v1.Master. The calls of a client's inner loop go through a Dispatcher; the rest are
// served the plain way, on gRPC's own threads.
class MasterService final
    : public v1::Master::WithAsyncMethod_Run<v1::Master::WithAsyncMethod_PartialRun<
          v1::Master::WithAsyncMethod_Stream<v1::Master::Service>>> {
 public:
  MasterService(runtime::Master& master, Dispatcher& dispatcher);

  // The server has started.
  void AwaitCalls();

 private:
  using Context = grpc::ServerContext;
  using Status = grpc::Status;

#define GRAPHD_UNARY(Rpc)                                                                          \
  Status Rpc(Context* context, const v1::Rpc##Request* request, v1::Rpc##Response* response)       \
      override {                                                                                   \
    return ServeHere(*context,                                                                     \
                     [&](const Caller& caller) { Handle(master_, caller, *request, *response); }); \
  }
  GRAPHD_UNARY(CreateSession)
  GRAPHD_UNARY(ExtendGraph)
  GRAPHD_UNARY(AdoptHandle)
  GRAPHD_UNARY(ReleaseHandles)
  GRAPHD_UNARY(KeepAlive)
  GRAPHD_UNARY(CancelRequests)
  GRAPHD_UNARY(Checkpoint)
  GRAPHD_UNARY(CloseSession)
  GRAPHD_UNARY(DescribeSession)
  GRAPHD_UNARY(DescribePlan)
  GRAPHD_UNARY(ListHandles)
  GRAPHD_UNARY(ListSessions)
  GRAPHD_UNARY(ListDevices)
  GRAPHD_UNARY(ListOps)
#undef GRAPHD_UNARY

  Status Upload(Context* context, grpc::ServerReader<v1::UploadRequest>* stream,
                v1::UploadResponse* response) override;
  Status Download(Context* context, const v1::DownloadRequest* request,
                  grpc::ServerWriter<v1::DownloadResponse>* stream) override;
  Status ImportModel(
      Context* context,
      grpc::ServerReaderWriter<v1::ImportModelResponse, v1::ImportModelRequest>* stream) override;

  using RunCall = UnaryCall<v1::RunRequest, v1::RunResponse>;
  using PartialRunCall = UnaryCall<v1::PartialRunRequest, v1::PartialRunResponse>;
  using CallStream = StreamCall<v1::StreamRequest, v1::StreamResponse>;

  runtime::Master& master_;
  RunCall::Rpc run_;
  PartialRunCall::Rpc partial_run_;
  CallStream::Rpc stream_;
};

}  // namespace graphd::server
