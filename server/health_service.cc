#include "server/health_service.h"

namespace graphd::server {

void HealthService::StopServing() {
  const std::lock_guard lock(mutex_);
  serving_ = false;
  stopped_.notify_all();
}

grpc::Status HealthService::Check(grpc::ServerContext*, const Request* request,
                                  Response* response) {
  *response = StatusOf(*request);
  if (response->status() != Response::SERVICE_UNKNOWN) return grpc::Status::OK;
  return {grpc::StatusCode::NOT_FOUND, "there is no such service"};
}

grpc::Status HealthService::Watch(grpc::ServerContext* context, const Request* request,
                                  grpc::ServerWriter<Response>* stream) {
  stream->Write(StatusOf(*request));
  for (bool stopping = false; !stopping;) {
    if (context->IsCancelled()) return grpc::Status::CANCELLED;
    std::unique_lock lock(mutex_);
    stopping = stopped_.wait_for(lock, std::chrono::seconds(5), [&] { return !serving_; });
  }
  stream->Write(StatusOf(*request));
  return grpc::Status::OK;
}

HealthService::Response HealthService::StatusOf(const Request& request) {
  const std::lock_guard lock(mutex_);
  Response response;
  response.set_status(serving_ ? Response::SERVING : Response::NOT_SERVING);
  if (!request.service().empty() && request.service() != "graphd.v1.Master") {
    response.set_status(Response::SERVICE_UNKNOWN);
  }
  return response;
}

}  // namespace graphd::server
