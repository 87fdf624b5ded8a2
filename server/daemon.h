#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/session/master.h"

namespace graphd::server {

struct DaemonOptions {
  std::string listen = "127.0.0.1:7470";
  // Allows an address that other machines can reach.
  bool insecure = false;
  bool serves_tensorflow = true;
  // Each is NAME=PATH.
  std::vector<std::string> models;
  // Where sessions outlast the daemon; empty if nowhere.
  std::string state_dir;
  double checkpoint_seconds = 60;
  // How long running calls may go on once the daemon is to stop.
  std::optional<double> drain_seconds;
  runtime::Master::Options master;
};

// Serves graphd.v1.Master, tensorflow.MasterService, health and reflection for as long as it lives.
class Daemon {
 public:
  // Fails on an address that is not allowed or not free, and on a model or a state that it cannot
  // load.
  explicit Daemon(const DaemonOptions& options);
  ~Daemon();

  // Lets running calls finish, cancels those that take too long, and saves the sessions. Fails if
  // one could not be saved.
  void Stop();

  const std::string& address() const { return address_; }

 private:
  struct Parts;

  std::unique_ptr<Parts> parts_;
  std::string address_;
};

}  // namespace graphd::server
