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

  std::byte* data() const { return data_; }
  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(data_);
  }
  int64_t bytes() const { return bytes_; }

  // Makes this a constant, which nothing writes again. Only a constant has derived forms.
  void Freeze();
  bool frozen() const { return derived_.load(std::memory_order_acquire) != nullptr; }

  // Another form of a constant, such as weights packed for GEMM. The first call with a key
  // allocates `bytes` on this buffer's account and calls `fill`; the form lives as long as this.
  const Buffer& Derive(std::string_view key, int64_t bytes,
                       absl::FunctionRef<void(Buffer&)> fill) const;

 private:
  struct DerivedForms;

  alignas(16) std::byte small_[32];  // Spares scalars and shapes a second allocation.
  std::byte* data_ = small_;
  void* allocation_ = nullptr;
  const int64_t bytes_;
  const Account account_;
  std::atomic<DerivedForms*> derived_ = nullptr;
};

}  // namespace graphd
