#include "runtime/core/memory_account.h"

#include <utility>

#include "runtime/core/error.h"

namespace graphd {

MemoryAccount::MemoryAccount(Account parent, int64_t limit, std::string limit_name)
    : parent_(std::move(parent)), limit_(limit), limit_name_(std::move(limit_name)) {}

void MemoryAccount::Charge(int64_t bytes) {
  if (parent_) parent_->Charge(bytes);
  // Compared before it is added, so that a refused charge never makes another one fail.
  int64_t before = used();
  do {
    if (bytes > limit_ - before) {
      if (parent_) parent_->Refund(bytes);
      Fail(kOutOfMemory, "{} more bytes would pass {} of {} bytes, of which {} are in use", bytes,
           limit_name_, limit_, before);
    }
  } while (!used_.compare_exchange_weak(before, before + bytes, std::memory_order_relaxed));
}

void MemoryAccount::Refund(int64_t bytes) {
  used_.fetch_sub(bytes, std::memory_order_relaxed);
  if (parent_) parent_->Refund(bytes);
}

const Account& UnlimitedAccount() {
  static const Account account = std::make_shared<MemoryAccount>();
  return account;
}

}  // namespace graphd
