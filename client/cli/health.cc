#include "client/cli/health.h"

#include "client/cpp/connection.h"
#include "grpc/health/v1/health.grpc.pb.h"

namespace graphd::cli {

void CheckHealth(const std::string& target) {
  using grpc::health::v1::HealthCheckResponse;
  client::Connection connection(target);
  client::CallContext context(client::Limits::OfChore());
  HealthCheckResponse response;
  const auto stub = grpc::health::v1::Health::NewStub(connection.channel());
  connection.Check(stub->Check(&context, {}, &response), context);
  Require(response.status() == HealthCheckResponse::SERVING, kUnreachable,
          "graphd at {} is stopping", connection.target());
  fmt::print("SERVING\n");
}

}  // namespace graphd::cli
