#include "server/listen_address.h"

#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <memory>
#include <set>

#include "runtime/core/error.h"

namespace graphd::server {
namespace {

bool IsLoopback(const addrinfo& info) {
  if (info.ai_family == AF_INET6) {
    return IN6_IS_ADDR_LOOPBACK(&reinterpret_cast<const sockaddr_in6*>(info.ai_addr)->sin6_addr);
  }
  const uint32_t address = reinterpret_cast<const sockaddr_in*>(info.ai_addr)->sin_addr.s_addr;
  return ntohl(address) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

std::unique_ptr<addrinfo, void (*)(addrinfo*)> Resolve(const std::string& written) {
  const std::string host(absl::StripSuffix(absl::StripPrefix(written, "["), "]"));
  addrinfo* found = nullptr;
  const int status = getaddrinfo(host.c_str(), nullptr, nullptr, &found);
  Require(status == 0, kBadRequest, "cannot resolve '{}': {}", host, gai_strerror(status));
  return {found, freeaddrinfo};
}

std::vector<std::string> NumericForms(const std::string& written, uint32_t port) {
  std::vector<std::string> ipv4;
  std::vector<std::string> ipv6;
  const auto found = Resolve(written);
  for (const addrinfo* info = found.get(); info != nullptr; info = info->ai_next) {
    char host[NI_MAXHOST] = "";
    getnameinfo(info->ai_addr, info->ai_addrlen, host, sizeof host, nullptr, 0, NI_NUMERICHOST);
    info->ai_family == AF_INET ? ipv4.push_back(fmt::format("{}:{}", host, port))
                               : ipv6.push_back(fmt::format("[{}]:{}", host, port));
  }
  return ipv4.empty() ? ipv6 : ipv4;
}

}  // namespace

ListenAddress::ListenAddress(std::string text) : text_(std::move(text)) {
  if (absl::string_view path = text_; absl::ConsumePrefix(&path, "unix:")) {
    socket_path_ = std::string(absl::StripPrefix(path, "//"));
    Require(!socket_path_.empty() && socket_path_.size() < sizeof(sockaddr_un::sun_path),
            kBadRequest, "a socket's path has 1 to {} bytes, got '{}'",
            sizeof(sockaddr_un::sun_path) - 1, socket_path_);
    return;
  }
  const size_t colon = text_.rfind(':');
  Require(colon != std::string::npos && colon > 0 &&
              absl::SimpleAtoi(text_.substr(colon + 1), &port_) && port_ <= UINT16_MAX,
          kBadRequest, "an address is HOST:PORT or unix:PATH, got '{}'", text_);
  host_ = text_.substr(0, colon);
}

bool ListenAddress::IsLocal() const {
  if (!socket_path_.empty()) return true;
  const auto found = Resolve(host_);
  for (const addrinfo* info = found.get(); info != nullptr; info = info->ai_next) {
    if (!IsLoopback(*info)) return false;
  }
  return true;
}

bool ListenAddress::has_name() const {
  in_addr parsed{};
  return !is_socket_file() && !host_.starts_with('[') &&
         inet_pton(AF_INET, host_.c_str(), &parsed) != 1;
}

std::string ListenAddress::Numeric() const {
  Require(!is_socket_file(), kBadRequest, "expected HOST:PORT, got '{}'", text_);
  return NumericForms(host_, port_).front();
}

std::vector<std::string> ListenAddress::AllNumeric() const {
  try {
    const std::vector<std::string> forms = NumericForms(host_, port_);
    const std::set<std::string> distinct(forms.begin(), forms.end());
    return {distinct.begin(), distinct.end()};
  } catch (const Error&) {
    return {};
  }
}

void ListenAddress::RequireFreeSocketFile() const {
  if (socket_path_.empty()) return;
  sockaddr_un address{.sun_family = AF_UNIX};
  socket_path_.copy(address.sun_path, sizeof address.sun_path - 1);
  const int probe = socket(AF_UNIX, SOCK_STREAM, 0);
  const bool answered = connect(probe, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0;
  close(probe);
  Require(!answered, kNameTaken, "cannot listen on {}: it is in use", text_);
}

std::string ListenAddress::WithPort(int port) const {
  return socket_path_.empty() ? fmt::format("{}:{}", host_, port) : text_;
}

}  // namespace graphd::server
