#include "server/daemon.h"

#include <absl/strings/ascii.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "server/health_service.h"
#include "server/listen_address.h"
#include "server/machine.h"
#include "server/master_service.h"
#include "server/models.h"
#include "server/state/periodic_saver.h"
#include "server/tensorflow/service.h"

namespace graphd::server {
namespace {

// TensorFlow sends a whole graph, or all feeds, as one message.
constexpr int kMaxRequestBytes = std::numeric_limits<int>::max();
// With a state folder, a call that is cancelled is the only thing that a client loses.
constexpr double kDrainSeconds = 0.5;
constexpr double kDurableDrainSeconds = 20;
// For the last replies to leave.
constexpr std::chrono::milliseconds kShutdownGrace{100};

void CheckAllowed(const ListenAddress& address, bool insecure) {
  address.RequireFreeSocketFile();
  if (address.IsLocal()) return;
  Require(insecure, kBadRequest,
          "{} is not a loopback address, and whoever reaches it could use the daemon; "
          "give --insecure if that is what you want",
          address.text());
  spdlog::warn("whoever can reach {} can use this daemon", address.text());
}

void Configure(grpc::ServerBuilder& builder) {
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  // gRPC would otherwise share a busy port, and split a client's calls between two daemons.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // Ends the calls of a client whose machine has vanished.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 5 * 60 * 1000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 5 * 60 * 1000);
  // Clients ping during a long call, to tell it from a dead connection.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
}

void LoadModel(runtime::Master& master, const std::string& flag) {
  const std::string name = flag.substr(0, flag.find('='));
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_';
  };
  Require(!name.empty() && name != flag && std::ranges::all_of(name, is_plain), kBadRequest,
          "--model takes NAME=PATH, with a name of letters, digits, '.', '-' and '_'; got '{}'",
          flag);
  try {
    LoadSharedModel(master, name, flag.substr(name.size() + 1));
  } catch (const Error& error) {
    throw error.Within("--model " + flag);
  }
  ReturnFreedMemory();
}

}  // namespace

struct Daemon::Parts {
  Parts(const DaemonOptions& options, std::unique_ptr<state::StateDir> state_dir,
        grpc::ServerBuilder& builder)
      : state(std::move(state_dir)),
        drain_time(options.drain_seconds.value_or(state ? kDurableDrainSeconds : kDrainSeconds)),
        master([&] {
          runtime::Master::Options kept = options.master;
          kept.keeper = state.get();
          return kept;
        }()),
        dispatcher(builder.AddCompletionQueue()),
        service(master, dispatcher),
        tensorflow(master, dispatcher) {}

  ~Parts() { StopServing(); }

  void StopServing() {
    if (std::exchange(stopped, true)) return;
    health.StopServing();
    master.Drain(std::chrono::duration_cast<runtime::Master::Clock::duration>(drain_time));
    saver.reset();
    if (server) server->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
    dispatcher.Stop();
  }

  const std::unique_ptr<state::StateDir> state;
  const std::chrono::duration<double> drain_time;
  bool stopped = false;
  runtime::Master master;
  std::optional<state::PeriodicSaver> saver;
  Dispatcher dispatcher;
  MasterService service;
  tf::Service tensorflow;
  HealthService health;
  std::unique_ptr<grpc::Server> server;
};

Daemon::Daemon(const DaemonOptions& options) {
  const ListenAddress address(options.listen);
  CheckAllowed(address, options.insecure);

  auto state =
      options.state_dir.empty() ? nullptr : std::make_unique<state::StateDir>(options.state_dir);

  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  Configure(builder);
  parts_ = std::make_unique<Parts>(options, std::move(state), builder);
  for (const std::string& model : options.models) LoadModel(parts_->master, model);
  if (parts_->state) parts_->state->Restore(parts_->master);
  int port = 0;
  builder.AddListeningPort(address.text(), grpc::InsecureServerCredentials(), &port);
  builder.RegisterService(&parts_->service).RegisterService(&parts_->health);
  if (options.serves_tensorflow) builder.RegisterService(&parts_->tensorflow);
  parts_->server = builder.BuildAndStart();
  if (!parts_->server) Stop();  // Or the next daemon would take this for a crash.
  Require(parts_->server != nullptr, kNameTaken,
          "cannot listen on {}: it is in use, or not open to this process", address.text());
  parts_->service.AwaitCalls();
  if (options.serves_tensorflow) parts_->tensorflow.AwaitCalls();
  parts_->dispatcher.EnsurePolling();
  if (parts_->state && options.checkpoint_seconds > 0) {
    parts_->saver.emplace(parts_->master, *parts_->state,
                          std::chrono::duration<double>(options.checkpoint_seconds));
  }
  address_ = address.WithPort(port);
}

Daemon::~Daemon() = default;

void Daemon::Stop() {
  parts_->StopServing();
  if (parts_->state) parts_->state->SaveLast(parts_->master);
}

}  // namespace graphd::server
