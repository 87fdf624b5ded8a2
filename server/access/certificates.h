#pragma once

#include <openssl/types.h>

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "runtime/core/error.h"

// What the daemon asks of X.509. All certificates and keys are PEM text.
namespace graphd::server {

inline constexpr Reason kBadCredentials{"BAD_CREDENTIALS", Code::kUnauthenticated};

// Fails unless `key` belongs to the first certificate of `chain`, and that has not expired.
void CheckKeyPair(const std::string& chain, const std::string& key);

// Vouches for client certificates. Safe across threads.
class Authority {
 public:
  // The certificates to trust, and optionally their revocation lists. Fails if there are none.
  explicit Authority(const std::string& text);

  // The common name in the first certificate of `chain`. Fails with kBadCredentials, saying why.
  std::string Verify(const std::string& chain) const;

 private:
  using Clock = std::chrono::steady_clock;

  std::string VerifyAnew(const std::string& chain) const;

  const std::shared_ptr<X509_STORE> store_;
  // A signature takes longer to check than a call to serve.
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::string> verified_;
  mutable Clock::time_point forget_at_;
};

}  // namespace graphd::server
