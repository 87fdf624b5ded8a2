#include "server/cluster/dialer.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include "proto/wire/tenant_name.h"
#include "server/access/access.h"

namespace graphd::server::cluster {

Dialer::Dialer(const Access* access) : access_(access) {
  Require(access == nullptr || !access->handshake().authorities.empty(), kBadRequest,
          "masters and workers know each other by certificates, so --credentials needs a ca.pem");
}

Stub Dialer::Dial(const std::string& address) const {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // A new connection should not inherit the back-off of one that has failed.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  auto credentials = grpc::InsecureChannelCredentials();
  if (access_ != nullptr) {
    // A worker's address may change with each start, so any daemon of the authority will do.
    arguments.SetSslTargetNameOverride(std::string(wire::kDaemonName));
    const auto [chain, key, authorities] = access_->handshake();
    credentials = grpc::SslCredentials({authorities, key, chain});
  }
  return pb::Worker::NewStub(grpc::CreateCustomChannel(address, credentials, arguments));
}

}  // namespace graphd::server::cluster
