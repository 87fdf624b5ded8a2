#pragma once

#include <condition_variable>
#include <mutex>

#include "grpc/health/v1/health.grpc.pb.h"

namespace graphd::server {

// grpc.health.v1.Health. gRPC has one of its own, but that starts threads which poll every
// connection, and handing each message on from those makes all calls half again as slow.
class HealthService final : public grpc::health::v1::Health::Service {
 public:
  using Request = grpc::health::v1::HealthCheckRequest;
  using Response = grpc::health::v1::HealthCheckResponse;

  void StopServing();

  grpc::Status Check(grpc::ServerContext* context, const Request* request,
                     Response* response) override;
  grpc::Status Watch(grpc::ServerContext* context, const Request* request,
                     grpc::ServerWriter<Response>* stream) override;

 private:
  Response StatusOf(const Request& request);

  std::mutex mutex_;
  std::condition_variable stopped_;
  bool serving_ = true;
};

}  // namespace graphd::server
