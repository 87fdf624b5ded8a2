#pragma once

#include <openssl/x509.h>

#include <filesystem>
#include <memory>
#include <set>
#include <string>

namespace graphd::cli {

// A certificate with its private key.
class Identity {
 public:
  enum class Role { kAuthority, kDaemon, kTenant };

  // From a folder's cert.pem and key.pem.
  static Identity Read(const std::filesystem::path& folder);
  // With the folder's key.pem if it has one. Without an `issuer` it signs itself.
  static Identity Issue(const std::filesystem::path& folder, Role role, const std::string& name,
                        const Identity* issuer, const std::set<std::string>& hosts = {});

  std::string certificate() const;
  std::set<std::string> hosts() const;

 private:
  std::shared_ptr<X509> certificate_;
  std::shared_ptr<EVP_PKEY> key_;
};

// As a certificate spells it. Fails unless it is a DNS name or an IP address.
std::string CanonicalHost(const std::string& host);

std::string NewToken();

}  // namespace graphd::cli
