#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/session/master.h"
#include "server/admission/admission.h"

namespace graphd::server {

struct DaemonOptions {
  std::string listen = "127.0.0.1:7470";
  // A folder, and the text of further tokens; see Access. Empty if there are none.
  std::string credentials;
  std::string tokens;
  // Allows an address that other machines can reach, although there are no credentials.
  bool insecure = false;
  // By default, only if there are no credentials.
  std::optional<bool> serves_tensorflow;
  CallLimits calls;
  // Each is HOST:PORT, or empty for none.
  std::string metrics;
  std::string status_page;
  // Each is NAME=PATH.
  std::vector<std::string> models;
  // Where sessions outlast the daemon; empty if nowhere.
  std::string state_dir;
  double checkpoint_seconds = 60;
  // How long running calls may go on once the daemon is to stop.
  std::optional<double> drain_seconds;
  // It serves masters in place of clients.
  bool is_worker = false;
  // Those of a master, and how long one may be silent before what it holds counts as lost.
  std::vector<std::string> workers;
  int worker_lease_seconds = 60;
  runtime::Master::Options master;
};

// Serves graphd.v1.Master, tensorflow.MasterService, health and reflection for as long as it lives;
// as a worker, graphd.worker.v1.Worker in place of the first two.
class Daemon {
 public:
  // Fails on an address that is not allowed or not free, and on a model or a state that it cannot
  // load.
  explicit Daemon(const DaemonOptions& options);
  ~Daemon();

  // Lets running calls finish, cancels those that take too long, and saves the sessions. Fails if
  // one could not be saved.
  void Stop();

  // Reads its credentials again, and ends the calls of those that have gone. Logs the outcome.
  void ReloadCredentials();

  const std::string& address() const { return address_; }

 private:
  struct Parts;

  std::unique_ptr<Parts> parts_;
  std::string address_;
};

}  // namespace graphd::server
