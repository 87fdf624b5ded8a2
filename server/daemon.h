#pragma once

#include <memory>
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
  runtime::Master::Options master;
};

// Serves graphd.v1.Master, tensorflow.MasterService, health and reflection for as long as it lives.
class Daemon {
 public:
  // Fails on an address that is not allowed or not free, and on a model that it cannot load.
  explicit Daemon(const DaemonOptions& options);
  // Gives calls a moment to finish, and cancels the rest.
  ~Daemon();

  const std::string& address() const { return address_; }

 private:
  struct Parts;

  std::unique_ptr<Parts> parts_;
  std::string address_;
};

}  // namespace graphd::server
