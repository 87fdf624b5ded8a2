#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>

#include "server/admission/turns.h"

namespace graphd::server {

// What calls hold, besides the memory of sessions.
enum Resource {
  kOpenCalls,     // Idle streams too.
  kBusyCalls,     // Those that hold a thread.
  kMessageBytes,  // Large requests that are being served, and large replies that are not sent yet.
  kResources,
};
using Amounts = std::array<int64_t, kResources>;

struct ResourceWords {
  const char* name;
  const char* flag;
  const char* tenant_flag;
};
inline constexpr std::array<ResourceWords, kResources> kResourceWords{{
    {"open calls", "--max-open-calls", "--max-tenant-open-calls"},
    {"busy calls", "--max-busy-calls", "--max-tenant-busy-calls"},
    {"bytes of messages", "--max-message-bytes", "--max-tenant-message-bytes"},
}};

// Counts what is held against the limits of the daemon, each tenant and each connection. A
// connection may have half of its tenant's, so that one client leaves room for the tenant's others.
// For one thread at a time.
class Quotas {
  struct Holder {
    Amounts held = {};
    int calls = 0;
    Turns::Party party;
  };
  using Holders = std::map<std::string, Holder>;

 public:
  // Whom a call counts for.
  struct Client {
    Holders::iterator tenant;
    Holders::iterator connection;
  };

  Quotas(const Amounts& daemon_limits, const Amounts& tenant_limits)
      : daemon_limits_(daemon_limits), tenant_limits_(tenant_limits) {}

  // A call joins before it takes anything, and leaves when it has given all back.
  Client Join(const std::string& tenant, const std::string& connection);
  void Leave(Client client);

  // Fails with kLimitExceeded, naming the limit and its flag, and takes nothing.
  void Take(Client client, Resource resource, int64_t amount);
  void GiveBack(Client client, Resource resource, int64_t amount) {
    Add(client, resource, -amount);
  }

  const Amounts& held() const { return held_; }

 private:
  void Add(Client client, Resource resource, int64_t amount);

  const Amounts daemon_limits_;
  const Amounts tenant_limits_;
  Amounts held_ = {};
  Holders tenants_;
  Holders connections_;
};

}  // namespace graphd::server
