#include "server/admission/quotas.h"

#include "runtime/core/error.h"

namespace graphd::server {

Quotas::Client Quotas::Join(const std::string& tenant, const std::string& connection) {
  // A proxy's connection may carry several tenants.
  const Client client{tenants_.try_emplace(tenant).first,
                      connections_.try_emplace(tenant + ' ' + connection).first};
  ++client.tenant->second.calls;
  ++client.connection->second.calls;
  return client;
}

void Quotas::Leave(Client client) {
  if (--client.tenant->second.calls == 0) tenants_.erase(client.tenant);
  if (--client.connection->second.calls == 0) connections_.erase(client.connection);
}

void Quotas::Take(Client client, Resource resource, int64_t amount) {
  const ResourceWords& words = kResourceWords[resource];
  const int64_t tenant_limit = tenant_limits_[resource];
  const int64_t connection_limit = tenant_limit - tenant_limit / 2;
  Require(amount <= daemon_limits_[resource] - held_[resource], kLimitExceeded,
          "the daemon is at its limit of {} {} ({})", daemon_limits_[resource], words.name,
          words.flag);
  Require(amount <= tenant_limit - client.tenant->second.held[resource], kLimitExceeded,
          "the tenant is at its limit of {} {} ({})", tenant_limit, words.name, words.tenant_flag);
  Require(
      amount <= connection_limit - client.connection->second.held[resource], kLimitExceeded,
      "the connection is at its limit of {} {} (half of {}, which follows {} unless it is given)",
      connection_limit, words.name, words.tenant_flag, words.flag);
  Add(client, resource, amount);
}

void Quotas::Add(Client client, Resource resource, int64_t amount) {
  held_[resource] += amount;
  client.tenant->second.held[resource] += amount;
  client.connection->second.held[resource] += amount;
}

}  // namespace graphd::server
