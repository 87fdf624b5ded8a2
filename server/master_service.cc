#include "server/master_service.h"

#include <spdlog/spdlog.h>

#include "graphd/v1/master.grpc.pb.h"
#include "proto/wire/failure.h"
#include "server/handlers.h"
#include "server/streams.h"

namespace graphd::server {
namespace {

using grpc::ServerContext;
using grpc::Status;

Caller CallerOf(ServerContext& context) {
  Caller caller{.gone = [&context] { return context.IsCancelled(); }};
  const auto left = context.deadline() - std::chrono::system_clock::now();
  if (left < std::chrono::years(1)) caller.deadline = Cancellation::Clock::now() + left;
  return caller;
}

// Where exceptions end, and become statuses.
Status Serve(ServerContext& context, absl::FunctionRef<void(const Caller&)> serve) {
  try {
    serve(CallerOf(context));
    return Status::OK;
  } catch (const std::exception&) {
    const Error error = Error::Current();
    const wire::Failure failure = wire::Encode(error);
    spdlog::log(error.Is(kInternal) ? spdlog::level::err : spdlog::level::debug,
                "a call from {} failed with {}: {}", context.peer(), failure.reason(),
                failure.message());
    context.AddTrailingMetadata(wire::kReasonKey, failure.reason());
    if (!failure.node().empty()) context.AddTrailingMetadata(wire::kNodeKey, failure.node());
    return {static_cast<grpc::StatusCode>(failure.code()), failure.message()};
  }
}

auto ReaderOf(auto* stream) {
  return [stream](auto& message) { return stream->Read(&message); };
}

auto WriterOf(auto* stream) {
  return [stream](const auto& message) { return stream->Write(message); };
}

class MasterService final : public v1::Master::Service {
 public:
  explicit MasterService(Master& master) : master_(master) {}

#define GRAPHD_UNARY(Rpc)                                                                          \
  Status Rpc(ServerContext* context, const v1::Rpc##Request* request, v1::Rpc##Response* response) \
      override {                                                                                   \
    return Serve(*context,                                                                         \
                 [&](const Caller& caller) { Handle(master_, caller, *request, *response); });     \
  }
  GRAPHD_UNARY(CreateSession)
  GRAPHD_UNARY(ExtendGraph)
  GRAPHD_UNARY(Run)
  GRAPHD_UNARY(PartialRun)
  GRAPHD_UNARY(AdoptHandle)
  GRAPHD_UNARY(ReleaseHandles)
  GRAPHD_UNARY(KeepAlive)
  GRAPHD_UNARY(CloseSession)
  GRAPHD_UNARY(DescribeSession)
  GRAPHD_UNARY(ListHandles)
  GRAPHD_UNARY(ListSessions)
  GRAPHD_UNARY(ListDevices)
  GRAPHD_UNARY(ListOps)
#undef GRAPHD_UNARY

  Status Stream(ServerContext* context,
                grpc::ServerReaderWriter<v1::StreamResponse, v1::StreamRequest>* stream) override {
    return Serve(*context, [&](const Caller& caller) {
      ServeCalls(master_, caller, ReaderOf(stream), WriterOf(stream));
    });
  }

  Status Upload(ServerContext* context, grpc::ServerReader<v1::UploadRequest>* stream,
                v1::UploadResponse* response) override {
    return Serve(*context, [&](const Caller& caller) {
      ServeUpload(master_, caller, ReaderOf(stream), *response);
    });
  }

  Status Download(ServerContext* context, const v1::DownloadRequest* request,
                  grpc::ServerWriter<v1::DownloadResponse>* stream) override {
    return Serve(*context,
                 [&](const Caller&) { ServeDownload(master_, *request, WriterOf(stream)); });
  }

  Status ImportModel(
      ServerContext* context,
      grpc::ServerReaderWriter<v1::ImportModelResponse, v1::ImportModelRequest>* stream) override {
    return Serve(*context, [&](const Caller& caller) {
      ServeImport(master_, caller, ReaderOf(stream), WriterOf(stream));
    });
  }

 private:
  Master& master_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeMasterService(Master& master) {
  return std::make_unique<MasterService>(master);
}

}  // namespace graphd::server
