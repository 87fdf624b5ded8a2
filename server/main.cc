#include <absl/synchronization/mutex.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <thread>

#include "server/daemon.h"
#include "server/listen_address.h"
#include "server/machine.h"
#include "server/monitoring/logging.h"

namespace graphd::server {
namespace {

struct Flags {
  DaemonOptions daemon;
  std::string log_level = "info";
  std::string log_format = "text";
  bool exit_with_stdin = false;
};

void DeclareLimits(CLI::App& app, runtime::Limits& limits) {
  limits.memory = AvailableMemory() / 5 * 4;
  const auto add_size = [&](const char* flag, int64_t& bytes, const char* help) {
    app.add_option(flag, bytes, help)
        ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true))
        ->default_str("");
  };
  add_size("--memory-limit", limits.memory,
           "The most memory in all sessions, such as 2GiB; 80% of the machine's by default");
  add_size("--tenant-memory-limit", limits.tenant_memory, "The most in one tenant's sessions");
  add_size("--session-memory-limit", limits.session_memory, "The most in one session");
  const auto add_count = [&](const char* flag, int64_t& count, const char* help) {
    app.add_option(flag, count, help)->check(CLI::Range(1, 1 << 30));
  };
  add_count("--max-sessions", limits.sessions, "The most open sessions");
  add_count("--max-tenant-sessions", limits.tenant_sessions, "The most of one tenant");
  add_count("--max-nodes", limits.nodes, "The most nodes in a graph and its functions");
}

void DeclareCallLimits(CLI::App& app, CallLimits& limits) {
  for (int i = 0; i < kResources; ++i) {
    const ResourceWords& words = kResourceWords[i];
    for (CLI::Option* option :
         {app.add_option(words.flag, limits.daemon[i], fmt::format("The most {}", words.name)),
          app.add_option(words.tenant_flag, limits.tenant[i],
                         "The most of one tenant; by default half, where there are credentials")
              ->default_str("")}) {
      if (i == kMessageBytes) {
        option->transform(CLI::AsSizeValue(/*kb_is_1000=*/true))
            ->check(CLI::Range(int64_t{1} << 24, int64_t{1} << 50));
      } else {
        option->check(CLI::Range(1, 1 << 30));
      }
    }
  }
  app.add_option("--stall-seconds", limits.stall_seconds,
                 "How long a call may wait for its client to send or take a message")
      ->check(CLI::Range(1, 1 << 30));
}

void DeclareMonitoring(CLI::App& app, Flags& flags) {
  app.add_option("--metrics", flags.daemon.metrics, "Where to serve Prometheus's /metrics")
      ->type_name("HOST:PORT");
  app.add_option("--status-page", flags.daemon.status_page,
                 "Where on loopback to serve a status page")
      ->type_name("HOST:PORT");
  app.add_option("--log-level", flags.log_level, "The least severe messages to log")
      ->check(CLI::IsMember({"debug", "info", "warning", "error", "off"}));
  app.add_option("--log-format", flags.log_format, "The form of the log's lines")
      ->check(CLI::IsMember({"text", "json"}));
}

void DeclareRestarts(CLI::App& app, DaemonOptions& daemon) {
  const auto seconds = CLI::Range(0.0, 1e6);
  auto* state_dir =
      app.add_option("--state-dir", daemon.state_dir,
                     "A folder in which sessions outlast a restart")
          ->check([](const std::string& folder) { return folder.empty() ? "it is empty" : ""; });
  app.add_option("--checkpoint-seconds", daemon.checkpoint_seconds,
                 "The time between saves of the sessions that have changed; 0 for none")
      ->check(seconds)
      ->needs(state_dir);
  app.add_option("--drain-seconds", daemon.drain_seconds,
                 "How long calls may go on after SIGTERM: 20 with --state-dir, and otherwise 0.5")
      ->check(seconds);
}

void DeclareCluster(CLI::App& app, DaemonOptions& daemon) {
  auto* workers = app.add_option("--workers", daemon.workers,
                                 "The remote workers, or one name that resolves to all of them")
                      ->type_name("ADDRESS,...")
                      ->delimiter(',')
                      ->default_str("");
  app.add_option(
         "--worker-lease-seconds", daemon.worker_lease_seconds,
         "How long master and worker may be out of touch before the worker's tensors are lost")
      ->check(CLI::Range(2, 1 << 20))
      ->needs(workers);
  app.add_flag("--worker", daemon.is_worker, "Work for masters, and serve no clients")
      ->excludes("--workers", "--state-dir", "--model", "--data-dir", "--devices");
}

void Declare(CLI::App& app, Flags& flags) {
  runtime::Master::Options& master = flags.daemon.master;
  master.threads = AvailableCores();
  app.option_defaults()->always_capture_default();
  app.add_option("--listen", flags.daemon.listen,
                 "HOST:PORT or unix:PATH; port 0 picks a free one");
  app.add_option("--credentials", flags.daemon.credentials,
                 "A folder with cert.pem and key.pem, and ca.pem or tokens; SIGHUP reads it again. "
                 "By default $GRAPHD_DAEMON_CREDENTIALS")
      ->type_name("DIR")
      ->check([](const std::string& folder) { return folder.empty() ? "it is empty" : ""; });
  app.add_flag(
      "--insecure", flags.daemon.insecure,
      "Allow an address beyond loopback without credentials: nothing is encrypted or checked");
  app.add_option("--devices", master.devices, "The daemon's own devices, as cpu:COUNT");
  app.add_option("--threads", master.threads, "The most threads that one kernel uses")
      ->check(CLI::Range(1, 4096));
  DeclareLimits(app, master.limits);
  DeclareCallLimits(app, flags.daemon.calls);
  app.add_option("--model", flags.daemon.models,
                 "A model to load once, for sessions to share; may be repeated")
      ->type_name("NAME=PATH")
      ->default_str("");
  app.add_option("--data-dir", master.data_dir, "The one folder in which graphs may touch files")
      ->check(CLI::ExistingDirectory);
  DeclareRestarts(app, flags.daemon);
  DeclareCluster(app, flags.daemon);
  app.add_flag_function(
      "--tensorflow,!--no-tensorflow",
      [&](int64_t votes) { flags.daemon.serves_tensorflow = votes > 0; },
      "Whether to answer TensorFlow's sessions; by default it does, unless there are credentials");
  DeclareMonitoring(app, flags);
  app.add_flag("--exit-with-stdin", flags.exit_with_stdin,
               "Stop when standard input ends, as a client's private daemon does");
  app.set_version_flag("--version", "graphd " GRAPHD_VERSION);
  app.footer(
      "Examples:\n"
      "  graphd --memory-limit 2GiB --model bert=bert.onnx\n"
      "  graphd --listen 0.0.0.0:7470 --credentials secrets/daemon --state-dir state");
}

void ReadEnvironment(DaemonOptions& daemon) {
  // A client's private daemon inherits variables that are meant for another.
  if (daemon.credentials.empty() && ListenAddress(daemon.listen).is_socket_file()) return;
  const char* folder = std::getenv("GRAPHD_DAEMON_CREDENTIALS");
  if (folder != nullptr && daemon.credentials.empty()) daemon.credentials = folder;
  if (const char* tokens = std::getenv("GRAPHD_TOKENS")) daemon.tokens = tokens;
}

void StopWhenStdinEnds() {
  std::thread([] {
    for (char byte = 0; read(STDIN_FILENO, &byte, 1) > 0;) {
    }
    kill(getpid(), SIGTERM);
  }).detach();
}

void OnSessionEnd(std::string_view label, const runtime::SessionStats& stats, bool expired) {
  spdlog::info("session {} {}", label, expired ? "expired" : "closed");
  // After each small session, this would only make the next one fault its pages in again. Never
  // doing so lets the free pages of the threads' heaps add up.
  using Clock = std::chrono::steady_clock;
  static std::atomic<Clock::time_point> last_return = Clock::now();
  const bool is_large = stats.memory_bytes > (8 << 20) || stats.graph.nodes > 20'000;
  if (!is_large && Clock::now() - last_return.load() < std::chrono::seconds(10)) return;
  last_return = Clock::now();
  ReturnFreedMemory();
}

void Serve(Flags flags) {
  ReadEnvironment(flags.daemon);
  // Blocked before any thread starts, so that they all come to sigwait.
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  // Otherwise it keeps its meaning, and ends a daemon whose terminal has gone.
  if (!flags.daemon.credentials.empty()) sigaddset(&signals, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);

  umask(S_IRWXG | S_IRWXO);       // A socket file is for its owner alone.
  std::signal(SIGXFSZ, SIG_IGN);  // A checkpoint past `ulimit -f` fails only its own save.
  AllowAllDescriptors();
  KeepFreedMemory(flags.daemon.master.limits.memory);
  // Debian's Abseil searches for cycles at each of gRPC's locks, as a debug build would.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  if (std::string& folder = flags.daemon.master.data_dir; !folder.empty()) {
    folder = std::filesystem::absolute(folder).lexically_normal();
  }
  flags.daemon.master.on_session_end = OnSessionEnd;
  Daemon daemon(flags.daemon);
  // The one line on standard output, for whoever started the daemon to wait for.
  fmt::print("graphd is listening on {}\n", daemon.address());
  std::fflush(stdout);
  if (flags.exit_with_stdin) StopWhenStdinEnds();

  int signal = 0;
  while (sigwait(&signals, &signal) == 0 && signal == SIGHUP) daemon.ReloadCredentials();
  spdlog::info("stopping");
  daemon.Stop();
}

}  // namespace
}  // namespace graphd::server

int main(int argc, char** argv) {
  CLI::App app("Runs tensor graphs for remote clients, and keeps the results.", "graphd");
  graphd::server::Flags flags;
  graphd::server::Declare(app, flags);
  CLI11_PARSE(app, argc, argv);

  const bool json = flags.log_format == "json";
  graphd::server::StartLogging(flags.log_level, json);
  try {
    graphd::server::Serve(flags);
  } catch (const std::exception& error) {
    json ? spdlog::critical("{}", error.what()) : fmt::print(stderr, "graphd: {}\n", error.what());
    return 1;
  }
}
