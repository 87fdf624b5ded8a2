#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "runtime/core/memory_account.h"

namespace graphd {

// Uninitialised memory, charged to an account for as long as it lives.
class Buffer {
 public:
  // Of every buffer that is larger than a few scalars.
  static constexpr size_t kAlignment = 64;

  // Fails with kOutOfMemory.
  Buffer(int64_t bytes, Account account);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  virtual ~Buffer();

  std::byte* data() const {
    std::byte* const data = data_.load(std::memory_order_acquire);
    return data != nullptr ? data : Locate();
  }
  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(data());
  }
  int64_t bytes() const { return bytes_; }
  const Account& account() const { return account_; }

  // Whether this stands for other memory, as a constant's does. Then nothing writes it.
  bool frozen() const { return account_ == nullptr; }

  // Gives the whole pages of a range that nobody will read again back to the system and to the
  // account. No byte is discarded twice. Safe across threads.
  void Discard(int64_t offset, int64_t bytes);

 protected:
  // Stands for another's memory, which Locate finds and records in `data_`.
  explicit Buffer(int64_t bytes) : bytes_(bytes) {}
  virtual std::byte* Locate() const { return nullptr; }

  mutable std::atomic<std::byte*> data_ = nullptr;

 private:
  alignas(16) std::byte small_[32];  // Spares scalars and shapes a second allocation.
  void* allocation_ = nullptr;
  const int64_t bytes_;
  std::atomic<int64_t> discarded_ = 0;
  const Account account_;
};

}  // namespace graphd
