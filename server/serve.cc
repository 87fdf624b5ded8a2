#include "server/serve.h"

#include <spdlog/spdlog.h>

#include "proto/wire/failure.h"

namespace graphd::server {

grpc::Status Serve(grpc::ServerContext& context, std::function<bool()> gone,
                   absl::FunctionRef<void(const Caller&)> serve) {
  try {
    Caller caller{.gone = std::move(gone)};
    const auto left = context.deadline() - std::chrono::system_clock::now();
    if (left < std::chrono::years(1)) caller.deadline = Cancellation::Clock::now() + left;
    serve(caller);
    return grpc::Status::OK;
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

grpc::Status ServeHere(grpc::ServerContext& context, absl::FunctionRef<void(const Caller&)> serve) {
  return Serve(
      context, [&context] { return context.IsCancelled(); }, serve);
}

}  // namespace graphd::server
