#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace graphd::server {

// Where the daemon listens: "HOST:PORT", "[IPV6]:PORT" or "unix:PATH".
class ListenAddress {
 public:
  // Fails on anything else.
  explicit ListenAddress(std::string text);

  // Whether only this machine can connect: a socket file, or a host that is loopback alone.
  bool IsLocal() const;
  // Fails if a server answers on the socket file, which gRPC would replace without a word.
  void RequireFreeSocketFile() const;

  const std::string& text() const { return text_; }
  bool is_socket_file() const { return !socket_path_.empty(); }
  // Its host is to be looked up.
  bool has_name() const;
  const std::string& host() const { return host_; }
  // HOST:PORT with the host's first IP address, and one of IPv4 if there is any.
  std::string Numeric() const;
  // The same for all the addresses of that family, in order; none if the name has none now.
  std::vector<std::string> AllNumeric() const;
  // With the port that the system chose, if it was 0.
  std::string WithPort(int port) const;

 private:
  std::string text_;
  std::string socket_path_;
  std::string host_;
  uint32_t port_ = 0;
};

}  // namespace graphd::server
