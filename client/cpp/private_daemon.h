#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace graphd::client {

// A graphd process that ends with this object, or with this process however that ends: it watches
// a pipe that only we hold open.
class PrivateDaemon {
 public:
  // Returns once it listens: on a new socket file, unless `flags` say otherwise.
  explicit PrivateDaemon(std::vector<std::string> flags = {});
  PrivateDaemon(const PrivateDaemon&) = delete;
  ~PrivateDaemon();

  const std::string& address() const { return address_; }
  // Whether a target is the socket of such a daemon, of any process.
  static bool IsPrivate(const std::string& target);

 private:
  void Stop();

  pid_t pid_ = 0;
  int lifeline_ = -1;
  std::string address_;
};

}  // namespace graphd::client
