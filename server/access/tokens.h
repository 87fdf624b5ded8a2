#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>

namespace graphd::server {

// Bearer tokens and their tenants. Only digests are kept and compared, so the time that a look-up
// takes says nothing about a token.
class Tokens {
 public:
  // Takes lines "TENANT TOKEN", with # comments. An error names `source` and the line, but quotes
  // nothing, since any word may be a secret.
  void Add(std::string_view text, std::string_view source);

  // Null if the token is not known.
  const std::string* TenantOf(std::string_view token) const;

 private:
  using Digest = std::array<unsigned char, 32>;
  static Digest DigestOf(std::string_view token);

  std::map<Digest, std::string> tenants_;
};

}  // namespace graphd::server
