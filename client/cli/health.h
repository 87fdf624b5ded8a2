#pragma once

#include <string>

namespace graphd::cli {

// Fails unless the daemon is serving. It asks grpc.health.v1, which needs no tenant.
void CheckHealth(const std::string& target);

}  // namespace graphd::cli
