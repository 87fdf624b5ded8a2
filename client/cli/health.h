#pragma once

#include <string>

namespace graphd::cli {

// Fails unless the daemon is serving. The target may be its --health-listen address.
void CheckHealth(const std::string& target);

}  // namespace graphd::cli
