#include "server/daemon.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <spdlog/spdlog.h>

#include "server/health_service.h"
#include "server/listen_address.h"
#include "server/master_service.h"

namespace graphd::server {
namespace {

constexpr int kMaxRequestBytes = 256 << 20;
constexpr std::chrono::milliseconds kShutdownGrace{500};

void Configure(grpc::ServerBuilder& builder) {
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  // gRPC would otherwise share a busy port, and split a client's calls between two daemons.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // Ends the calls of a client whose machine has vanished.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 5 * 60 * 1000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 5 * 60 * 1000);
}

}  // namespace

Daemon::Daemon(const DaemonOptions& options)
    : master_(options.master),
      service_(MakeMasterService(master_)),
      health_(std::make_unique<HealthService>()) {
  const ListenAddress address(options.listen);
  if (!address.IsLocal()) {
    Require(options.insecure, kBadRequest,
            "{} is not a loopback address, and whoever reaches it could use the daemon; "
            "give --insecure if that is what you want",
            address.text());
    spdlog::warn("whoever can reach {} can use this daemon", address.text());
  }
  address.RequireFreeSocketFile();

  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  Configure(builder);
  int port = 0;
  builder.AddListeningPort(address.text(), grpc::InsecureServerCredentials(), &port);
  builder.RegisterService(service_.get()).RegisterService(health_.get());
  server_ = builder.BuildAndStart();
  Require(server_ && port != 0, kNameTaken,
          "cannot listen on {}: it is in use, or not open to this process", address.text());
  address_ = address.WithPort(port);
}

Daemon::~Daemon() {
  health_->StopServing();
  server_->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
}

}  // namespace graphd::server
