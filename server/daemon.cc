#include "server/daemon.h"

#include <absl/strings/ascii.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "server/access/tls.h"
#include "server/admission/reflection_counter.h"
#include "server/cluster/roster.h"
#include "server/health_service.h"
#include "server/listen_address.h"
#include "server/machine.h"
#include "server/master_service.h"
#include "server/models.h"
#include "server/monitoring/monitor.h"
#include "server/state/periodic_saver.h"
#include "server/tensorflow/service.h"
#include "server/worker/service.h"

namespace graphd::server {
namespace {

// TensorFlow sends a whole graph, or all feeds, as one message.
constexpr int kMaxRequestBytes = std::numeric_limits<int>::max();
// With a state folder, a call that is cancelled is the only thing that a client loses.
constexpr double kDrainSeconds = 0.5;
constexpr double kDurableDrainSeconds = 20;
// For the last replies to leave.
constexpr std::chrono::milliseconds kShutdownGrace{100};
// Beyond those of busy calls: they poll, refuse, and serve the vital calls.
constexpr int kSpareThreads = 256;

void CheckAllowed(const ListenAddress& address, const DaemonOptions& options) {
  address.RequireFreeSocketFile();
  if (!options.credentials.empty()) return;
  Require(options.tokens.empty(), kBadRequest,
          "$GRAPHD_TOKENS needs --credentials, since tokens never travel in clear");
  if (address.IsLocal()) return;
  Require(options.insecure, kBadRequest,
          "{} is not a loopback address, and whoever reaches it could use the daemon; "
          "give --credentials, or --insecure if that is what you want",
          address.text());
  spdlog::warn("whoever can reach {} can use this daemon", address.text());
}

int MostThreads(const CallLimits& limits) {
  return static_cast<int>(limits.daemon[kBusyCalls]) + kSpareThreads;
}

void Configure(grpc::ServerBuilder& builder, const CallLimits& limits) {
  builder.SetResourceQuota(grpc::ResourceQuota()
                               .SetMaxThreads(MostThreads(limits))
                               .Resize(limits.daemon[kMessageBytes]));
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, 20 * 1000);
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  // gRPC would otherwise share a busy port, and split a client's calls between two daemons.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // Ends the calls of a client whose machine has vanished.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 5 * 60 * 1000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 5 * 60 * 1000);
  // Clients ping during a long call, to tell it from a dead connection.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
}

std::unique_ptr<Access> AccessFor(const DaemonOptions& options) {
  if (options.credentials.empty()) return nullptr;
  if (options.is_worker)
    return std::make_unique<Access>(options.credentials, Access::Callers::kDaemons);
  return std::make_unique<Access>(options.credentials, Access::Callers::kTenants, options.tokens);
}

bool IsWatched(const DaemonOptions& options) {
  return !options.metrics.empty() || !options.status_page.empty();
}

std::shared_ptr<grpc::ServerCredentials> TransportFor(const Access* access, CallMetrics& metrics) {
  if (access == nullptr) return grpc::InsecureServerCredentials();
  return GuardedTls(*access, [&metrics](const Error& error) {
    metrics.CountStranger();
    spdlog::debug("a call was refused: {}", error.what());
  });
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
  Parts(const DaemonOptions& options, std::unique_ptr<Access> guard,
        std::unique_ptr<state::StateDir> state_dir, grpc::ServerBuilder& builder)
      : access(std::move(guard)),
        dialer(options.is_worker || !options.workers.empty() ? access.get() : nullptr),
        state(std::move(state_dir)),
        drain_time(options.drain_seconds.value_or(state ? kDurableDrainSeconds : kDrainSeconds)),
        master([&] {
          runtime::Master::Options kept = options.master;
          kept.keeper = state.get();
          kept.data_dir_per_tenant = access != nullptr;
          return kept;
        }()),
        admission({.limits = options.calls,
                   .cores = AvailableCores(),
                   .private_socket = ListenAddress(options.listen).is_socket_file(),
                   .access = access.get(),
                   .metrics = IsWatched(options) ? &metrics : nullptr,
                   .profile = options.status_page.empty() ? nullptr : &profile}),
        dispatcher(builder.AddCompletionQueue(), MostThreads(options.calls)),
        service(master, dispatcher, admission),
        tensorflow(master, dispatcher, admission),
        health(dispatcher, /*open_to_strangers=*/access != nullptr) {}

  void JoinCluster(const DaemonOptions& options) {
    if (!options.workers.empty()) {
      roster.emplace(options.workers, master.devices(), dialer,
                     std::chrono::seconds(options.worker_lease_seconds));
    }
    if (options.is_worker) worker.emplace(host.emplace(master, dialer), dispatcher, admission);
  }

  ~Parts() { StopServing(); }

  void StopServing() {
    if (std::exchange(stopped, true)) return;
    health.StopServing();
    master.Drain(std::chrono::duration_cast<runtime::Master::Clock::duration>(drain_time));
    saver.reset();
    if (server) server->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
    dispatcher.Stop();
  }

  const std::unique_ptr<Access> access;
  const cluster::Dialer dialer;
  const std::unique_ptr<state::StateDir> state;
  const std::chrono::duration<double> drain_time;
  bool stopped = false;
  runtime::Master master;
  std::optional<cluster::Roster> roster;
  std::optional<worker::Host> host;
  std::optional<state::PeriodicSaver> saver;
  CallMetrics metrics;
  NodeProfile profile;
  Admission admission;
  Dispatcher dispatcher;
  MasterService service;
  tf::Service tensorflow;
  std::optional<worker::Service> worker;
  HealthService health;
  const std::shared_ptr<grpc::ServerCredentials> transport = TransportFor(access.get(), metrics);
  std::unique_ptr<grpc::Server> server;
  std::optional<Monitor> monitor;
};

Daemon::Daemon(const DaemonOptions& options) {
  const ListenAddress address(options.listen);
  CheckAllowed(address, options);
  auto access = AccessFor(options);
  const bool serves_tensorflow =
      !options.is_worker && options.serves_tensorflow.value_or(access == nullptr);
  auto state =
      options.state_dir.empty() ? nullptr : std::make_unique<state::StateDir>(options.state_dir);

  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  Configure(builder, options.calls);
  parts_ = std::make_unique<Parts>(options, std::move(access), std::move(state), builder);
  parts_->JoinCluster(options);
  for (const std::string& model : options.models) LoadModel(parts_->master, model);
  if (IsWatched(options)) {
    parts_->monitor.emplace(options.metrics, options.status_page,
                            Watched{parts_->master, parts_->admission, parts_->metrics,
                                    parts_->profile, parts_->state.get()});
  }
  if (parts_->state) parts_->state->Restore(parts_->master);
  int port = 0;
  builder.AddListeningPort(address.text(), parts_->transport, &port);
  CountReflection(parts_->admission, builder);
  builder.RegisterService(&parts_->health);
  if (options.is_worker) builder.RegisterService(&*parts_->worker);
  if (!options.is_worker) builder.RegisterService(&parts_->service);
  if (serves_tensorflow) builder.RegisterService(&parts_->tensorflow);
  parts_->server = builder.BuildAndStart();
  if (!parts_->server) Stop();  // Or the next daemon would take this for a crash.
  Require(parts_->server != nullptr, kNameTaken,
          "cannot listen on {}: it is in use, or not open to this process", address.text());
  options.is_worker ? parts_->worker->AwaitUnaryCalls() : parts_->service.Start();
  parts_->health.AwaitCalls();
  if (serves_tensorflow) parts_->tensorflow.AwaitUnaryCalls();
  parts_->dispatcher.EnsurePolling();
  if (parts_->state && options.checkpoint_seconds > 0) {
    parts_->saver.emplace(parts_->master, *parts_->state,
                          std::chrono::duration<double>(options.checkpoint_seconds));
  }
  address_ = address.WithPort(port);
}

Daemon::~Daemon() = default;

void Daemon::ReloadCredentials() {
  try {
    parts_->access->Reload();
  } catch (const Error& error) {
    return spdlog::error("{}; they stay as they were", error.what());
  }
  spdlog::info("the credentials are reloaded, which ended {} open calls",
               parts_->admission.EndRevokedCalls());
}

void Daemon::Stop() {
  parts_->StopServing();
  if (parts_->state) parts_->state->SaveLast(parts_->master);
}

}  // namespace graphd::server
