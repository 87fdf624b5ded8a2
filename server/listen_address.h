#pragma once

#include <string>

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
  // With the port that the system chose, if it was 0.
  std::string WithPort(int port) const;

 private:
  std::string text_;
  std::string socket_path_;
  std::string host_;
};

}  // namespace graphd::server
