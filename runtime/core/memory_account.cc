#include "runtime/core/memory_account.h"

#include <utility>

#include "runtime/core/charge.h"
#include "runtime/core/error.h"

namespace graphd {
namespace {

thread_local int overdrafts = 0;

bool Fits(int64_t bytes, int64_t used, int64_t limit) {
  return bytes <= limit - used ||
         (overdrafts > 0 && bytes <= MemoryAccount::kNoLimit - used && (used + bytes) / 2 <= limit);
}

}  // namespace

Overdraft::Overdraft() { ++overdrafts; }
Overdraft::~Overdraft() { --overdrafts; }

MemoryAccount::MemoryAccount(Account parent, int64_t limit, std::string limit_name)
    : parent_(std::move(parent)), limit_(limit), limit_name_(std::move(limit_name)) {}

// From the inside out, and compared before it is added: what one quota refuses never counts, even
// for a moment, against those who share the next.
void MemoryAccount::Charge(int64_t bytes) {
  for (MemoryAccount* account = this; account != nullptr; account = account->parent_.get()) {
    int64_t before = account->used();
    do {
      if (Fits(bytes, before, account->limit_)) continue;
      for (MemoryAccount* inner = this; inner != account; inner = inner->parent_.get()) {
        inner->used_.fetch_sub(bytes, std::memory_order_relaxed);
      }
      // How much is in use would tell one tenant about the others.
      Fail(kOutOfMemory, "{} more bytes would pass {} of {} bytes", bytes, account->limit_name_,
           account->limit_);
    } while (
        !account->used_.compare_exchange_weak(before, before + bytes, std::memory_order_relaxed));
  }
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
