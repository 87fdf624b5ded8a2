#include "client/cli/credentials/command.h"

#include <absl/strings/str_join.h>
#include <absl/time/clock.h>
#include <sys/stat.h>

#include "client/cli/credentials/certificates.h"
#include "client/cli/table.h"
#include "client/workflow/base/files.h"
#include "proto/wire/tenant_name.h"
#include "runtime/core/error.h"

namespace graphd::cli {
namespace {

namespace fs = std::filesystem;
using Role = Identity::Role;
using Hosts = std::set<std::string>;

Identity AuthorityOf(const fs::path& root) {
  const fs::path folder = root / "authority";
  if (fs::exists(folder / "cert.pem")) return Identity::Read(folder);
  Require(!fs::exists(root / "daemon") && !fs::exists(root / "tenants"), kBadFile,
          "{} has credentials but not their authority; put {} back, or choose a new folder",
          root.string(), folder.string());
  fs::create_directories(folder);
  return Identity::Issue(folder, Role::kAuthority, "graphd authority " + NewToken().substr(0, 8),
                         nullptr);
}

void Prepare(const fs::path& folder, const Identity& authority) {
  fs::create_directories(folder);
  if (!fs::exists(folder / "ca.pem"))
    workflow::WriteFile(folder / "ca.pem", authority.certificate());
}

// Returns all that the certificate names.
Hosts CertifyDaemon(const fs::path& folder, Hosts hosts, const Identity& authority) {
  Prepare(folder, authority);
  const Hosts named = fs::exists(folder / "cert.pem") ? Identity::Read(folder).hosts() : Hosts();
  const std::string name(wire::kDaemonName);
  hosts.insert({name, "localhost", "127.0.0.1", "::1"});
  hosts.insert(named.begin(), named.end());
  if (hosts != named) Identity::Issue(folder, Role::kDaemon, name, &authority, hosts);
  return hosts;
}

void Admit(const std::string& tenant, const fs::path& folder, const fs::path& tokens,
           const Identity& authority) {
  Prepare(folder, authority);
  if (!fs::exists(folder / "cert.pem")) Identity::Issue(folder, Role::kTenant, tenant, &authority);
  std::string lines = fs::exists(tokens) ? workflow::ReadText(tokens)
                                         : "# TENANT TOKEN. Delete a line to revoke its token.\n";
  if (!lines.empty() && !lines.ends_with('\n')) lines += '\n';
  const std::string token = NewToken();
  const std::string today = absl::FormatTime("%F", absl::Now(), absl::UTCTimeZone());
  workflow::WriteFile(tokens, fmt::format("{}{} {}  # {}\n", lines, tenant, token, today));
  workflow::WriteFile(folder / "token", token + "\n");
}

}  // namespace

void MakeCredentials(const CredentialsArguments& arguments) {
  Hosts hosts;
  for (const std::string& host : arguments.hosts) hosts.insert(CanonicalHost(host));
  std::set<std::string> tenants(arguments.tenants.begin(), arguments.tenants.end());
  for (const std::string& tenant : tenants) {
    Require(wire::IsTenantName(tenant), kBadRequest, "{}; got '{}'", wire::kTenantNameRule, tenant);
  }

  umask(S_IRWXG | S_IRWXO);
  const fs::path root = arguments.folder;
  const fs::path daemon = root / "daemon";
  fs::create_directories(root);
  const auto lock = workflow::FolderLock::Try(root);
  Require(lock.has_value(), kBadFile, "another graphctl is at work in {}", root.string());
  const bool is_new = !fs::exists(daemon);
  if (is_new && tenants.empty()) tenants.insert("default");

  const Identity authority = AuthorityOf(root);
  std::vector<std::vector<std::string>> rows = {
      {daemon, "for graphd --credentials, as " +
                   absl::StrJoin(CertifyDaemon(daemon, hosts, authority), ", ")}};
  for (const std::string& tenant : tenants) {
    const fs::path folder = root / "tenants" / tenant;
    rows.push_back({folder, fs::exists(folder / "token")
                                ? "has a fresh token; the old ones still work"
                                : "for clients' $GRAPHD_CREDENTIALS"});
    Admit(tenant, folder, daemon / "tokens", authority);
  }
  PrintTable(rows);
  if (!is_new) fmt::print("A daemon that is running takes changes on SIGHUP.\n");
}

}  // namespace graphd::cli
