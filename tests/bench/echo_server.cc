// Prints its address, and serves until standard input ends.

#include <absl/synchronization/mutex.h>
#include <grpcpp/grpcpp.h>

#include <iostream>

#include "echo.grpc.pb.h"

namespace graphd::bench {

class EchoService : public Echo::Service {
  grpc::Status Unary(grpc::ServerContext*, const Payload* request, Payload* response) override {
    *response = *request;
    return grpc::Status::OK;
  }
  grpc::Status Stream(grpc::ServerContext*,
                      grpc::ServerReaderWriter<Payload, Payload>* stream) override {
    for (Payload payload; stream->Read(&payload);) stream->Write(payload);
    return grpc::Status::OK;
  }
};

}  // namespace graphd::bench

int main() {
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);  // As graphd does.
  graphd::bench::EchoService service;
  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port);
  const auto server = builder.RegisterService(&service).BuildAndStart();
  std::cout << "127.0.0.1:" << port << std::endl;
  std::cin.get();
  server->Shutdown(std::chrono::system_clock::now());
}
