#pragma once

#include <grpcpp/security/credentials.h>

#include <filesystem>
#include <memory>

#include "runtime/core/error.h"

namespace graphd::client {

inline constexpr Reason kBadCredentials{"BAD_CREDENTIALS", Code::kUnauthenticated};

// TLS with whichever of ca.pem, token, cert.pem and key.pem a tenant's folder has. An empty
// `folder` means $GRAPHD_CREDENTIALS. $GRAPHD_TOKEN serves where no file names a tenant.
// Null if there is none of these.
std::shared_ptr<grpc::ChannelCredentials> LoadCredentials(std::filesystem::path folder);

}  // namespace graphd::client
