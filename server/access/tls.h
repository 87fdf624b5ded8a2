#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "server/access/access.h"

namespace grpc {
class ServerContext;
class ServerCredentials;
}  // namespace grpc

// Access, as gRPC needs it.
namespace graphd::server {

// TLS with the key pair that `access` has at each handshake. Every call but a health check is
// refused, and `on_refusal` told, unless `access` knows the caller. That happens on the call's
// headers, so that a stranger's request is never read. The result must outlive the server.
std::shared_ptr<grpc::ServerCredentials> GuardedTls(const Access& access,
                                                    std::function<void(const Error&)> on_refusal);

// What the caller of an admitted call has shown.
Credential CredentialOf(grpc::ServerContext& context);

}  // namespace graphd::server
