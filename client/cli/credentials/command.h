#pragma once

#include <string>
#include <vector>

namespace graphd::cli {

struct CredentialsArguments {
  std::string folder;
  std::vector<std::string> hosts;
  std::vector<std::string> tenants;
};

// Makes what the folder lacks: an authority, the daemon's files and each tenant's. A tenant that
// it has already gets a fresh token. All that worked before goes on working.
void MakeCredentials(const CredentialsArguments& arguments);

}  // namespace graphd::cli
