#pragma once

#include <atomic>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>

namespace graphd {

class MemoryAccount;
// Buffers keep their account alive, so one may outlive the session that paid for it.
using Account = std::shared_ptr<MemoryAccount>;

// Counts bytes against a limit. A charge also goes to the parent: a session's to the daemon's.
// Safe across threads.
class MemoryAccount {
 public:
  static constexpr int64_t kNoLimit = std::numeric_limits<int64_t>::max();

  // `limit_name` is what an error calls the limit, such as the flag that sets it.
  explicit MemoryAccount(Account parent = nullptr, int64_t limit = kNoLimit,
                         std::string limit_name = {});

  // Fails with kOutOfMemory, and charges nothing, if this or a parent would pass its limit.
  void Charge(int64_t bytes);
  void Refund(int64_t bytes);

  int64_t used() const { return used_.load(std::memory_order_relaxed); }
  int64_t limit() const { return limit_; }

 private:
  const Account parent_;
  const int64_t limit_;
  const std::string limit_name_;
  std::atomic<int64_t> used_ = 0;
};

// For a program that sets no limits, such as a client.
const Account& UnlimitedAccount();

}  // namespace graphd
