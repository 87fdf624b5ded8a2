#pragma once

#include <cstdint>
#include <utility>

#include "runtime/core/memory_account.h"

namespace graphd {

// Bytes that are charged for as long as this lives, for memory that is in no Buffer.
class Charge {
 public:
  explicit Charge(Account account, int64_t bytes = 0) : account_(std::move(account)) { Add(bytes); }
  Charge(Charge&& other) noexcept
      : account_(other.account_), bytes_(std::exchange(other.bytes_, 0)) {}
  ~Charge() { Remove(bytes_); }

  // Fails with kOutOfMemory.
  void Add(int64_t bytes) {
    if (bytes != 0) account_->Charge(bytes);
    bytes_ += bytes;
  }
  void Remove(int64_t bytes) {
    if (bytes != 0) account_->Refund(bytes);
    bytes_ -= bytes;
  }
  // Takes over the bytes of another charge on the same account.
  void Absorb(Charge other) { bytes_ += std::exchange(other.bytes_, 0); }

  const Account& account() const { return account_; }
  int64_t bytes() const { return bytes_; }

 private:
  const Account account_;
  int64_t bytes_ = 0;
};

// While one lives, its thread may take accounts to twice their limits. A session that has filled
// its quota can so still be saved, and read back.
class Overdraft {
 public:
  Overdraft();
  Overdraft(const Overdraft&) = delete;
  ~Overdraft();
};

}  // namespace graphd
