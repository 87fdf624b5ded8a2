#include "server/access/access.h"

#include <absl/strings/strip.h>

#include <fstream>
#include <iterator>

#include "proto/wire/tenant_name.h"

namespace graphd::server {
namespace {

namespace fs = std::filesystem;

std::string ReadText(const fs::path& path) {
  std::ifstream file;
  if (fs::is_regular_file(path)) file.open(path);
  Require(file.is_open(), kBadFile, "cannot read {}", path.filename().string());
  const std::string text(std::istreambuf_iterator<char>(file), {});
  return std::string(absl::StripPrefix(text, "\xEF\xBB\xBF"));
}

// A link that leads nowhere is a mistake to report.
bool IsGiven(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }

}  // namespace

Access::Access(fs::path folder, Callers callers, std::string more_tokens)
    : folder_(std::move(folder)), callers_(callers), more_tokens_(std::move(more_tokens)) {
  Reload();
}

void Access::Reload() {
  try {
    auto files = Read();
    const std::lock_guard lock(mutex_);
    files_ = std::move(files);
  } catch (const std::exception&) {
    throw Error::Current().Within("the credentials in " + folder_.string());
  }
}

std::string Access::Identify(const Credential& credential) const {
  const std::shared_ptr<const Files> files = Current();
  if (credential.token && files->tokens) {
    const std::string* tenant = files->tokens->TenantOf(*credential.token);
    Require(tenant != nullptr, kBadCredentials, "the daemon does not know this token");
    return *tenant;
  }
  Require(files->authority && !credential.certificates.empty(), kBadCredentials,
          "this daemon needs {}{}{}", files->tokens ? "a bearer token" : "",
          files->tokens && files->authority ? " or " : "",
          files->authority ? "a client certificate" : "");
  std::string name = files->authority->Verify(credential.certificates);
  if (callers_ == Callers::kDaemons) {
    Require(name == wire::kDaemonName, kBadCredentials, "the client certificate is not a daemon's");
  } else {
    Require(wire::IsTenantName(name), kBadCredentials,
            "the client certificate's common name is no tenant: {}", wire::kTenantNameRule);
  }
  return name;
}

std::shared_ptr<const Access::Files> Access::Read() const {
  auto files = std::make_shared<Files>();
  Handshake& own = files->handshake;
  own = {ReadText(folder_ / "cert.pem"), ReadText(folder_ / "key.pem")};
  CheckKeyPair(own.chain, own.key);
  own.authorities = own.chain;  // gRPC wants some, and these vouch for nobody.
  if (IsGiven(folder_ / "ca.pem")) {
    own.authorities = ReadText(folder_ / "ca.pem");
    files->authority.emplace(own.authorities);
  }
  const bool has_file = IsGiven(folder_ / "tokens");
  if (callers_ == Callers::kTenants && (has_file || !more_tokens_.empty())) {
    files->tokens.emplace().Add(more_tokens_, "$GRAPHD_TOKENS");
    if (has_file) files->tokens->Add(ReadText(folder_ / "tokens"), "tokens");
  }
  Require(files->authority || files->tokens, kBadFile,
          "with neither ca.pem nor tokens, no client could get in");
  return files;
}

std::shared_ptr<const Access::Files> Access::Current() const {
  const std::lock_guard lock(mutex_);
  return files_;
}

}  // namespace graphd::server
