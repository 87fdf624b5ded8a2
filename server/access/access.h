#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "server/access/certificates.h"
#include "server/access/tokens.h"

namespace graphd::server {

// What a caller shows. A token decides if there is one, unless the daemon takes none.
struct Credential {
  std::optional<std::string> token;
  // PEM, from the client's own upwards. The handshake has proved that it holds that one's key.
  std::string certificates;
};

// Who may call a service, by a folder of credentials: cert.pem and key.pem are the daemon's own,
// ca.pem vouches for client certificates, and `tokens` lists tokens. Safe across threads.
class Access {
 public:
  // Daemons come by their certificates alone. Neither kind passes for the other.
  enum class Callers { kTenants, kDaemons };

  // What TLS needs.
  struct Handshake {
    std::string chain;
    std::string key;
    // Named to clients, so that they can choose a certificate.
    std::string authorities;
    bool operator==(const Handshake&) const = default;
  };

  // `more_tokens` is the text of $GRAPHD_TOKENS. Fails as Reload does.
  Access(std::filesystem::path folder, Callers callers, std::string more_tokens = {});

  // Reads the folder again. Fails, changing nothing, if a file is bad or nobody could get in.
  void Reload();

  // The caller's name. Fails with kBadCredentials.
  std::string Identify(const Credential& credential) const;
  Handshake handshake() const { return Current()->handshake; }

 private:
  struct Files {
    Handshake handshake;
    std::optional<Authority> authority;
    std::optional<Tokens> tokens;
  };

  std::shared_ptr<const Files> Read() const;
  std::shared_ptr<const Files> Current() const;

  const std::filesystem::path folder_;
  const Callers callers_;
  const std::string more_tokens_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Files> files_;
};

}  // namespace graphd::server
