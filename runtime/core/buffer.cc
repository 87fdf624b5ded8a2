#include "runtime/core/buffer.h"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <utility>

#include "runtime/core/error.h"
#include "runtime/core/large_blocks.h"

namespace graphd {
namespace {

const int64_t kPageBytes = sysconf(_SC_PAGESIZE);

std::byte* AlignUp(void* pointer, uintptr_t alignment) {
  return static_cast<std::byte*>(pointer) + (-reinterpret_cast<uintptr_t>(pointer) % alignment);
}

}  // namespace

Buffer::Buffer(int64_t bytes, Account account) : bytes_(bytes), account_(std::move(account)) {
  account_->Charge(bytes);
  data_.store(small_, std::memory_order_relaxed);
  // The room around the bytes would hide a stray access from AddressSanitizer.
  if (bytes <= std::ssize(small_)) {
    ASAN_POISON_MEMORY_REGION(small_ + bytes, sizeof(small_) - bytes);
    return;
  }
  // Aligned by hand, since aligned_alloc bypasses malloc's per-thread cache.
  allocation_ =
      bytes >= kSmallestLargeBlock ? AllocateLargeBlock(bytes) : std::malloc(bytes + kAlignment);
  if (allocation_ == nullptr) {
    account_->Refund(bytes);
    Fail(kOutOfMemory, "the machine cannot supply {} bytes", bytes);
  }
  data_.store(AlignUp(allocation_, kAlignment), std::memory_order_relaxed);
  if (bytes < kSmallestLargeBlock) {
    ASAN_POISON_MEMORY_REGION(allocation_, bytes + kAlignment);
    ASAN_UNPOISON_MEMORY_REGION(AlignUp(allocation_, kAlignment), bytes);
  }
}

Buffer::~Buffer() {
  ASAN_UNPOISON_MEMORY_REGION(small_, sizeof(small_));
  if (bytes_ < kSmallestLargeBlock) {
    std::free(allocation_);
  } else if (allocation_ != nullptr) {
    FreeLargeBlock(allocation_, bytes_);
  }
  if (account_) account_->Refund(bytes_ - discarded_.load(std::memory_order_relaxed));
}

void Buffer::Discard(int64_t offset, int64_t bytes) {
  std::byte* const first = AlignUp(data() + offset, kPageBytes);
  const int64_t length = (data() + offset + bytes - first) / kPageBytes * kPageBytes;
  if (length <= 0 || madvise(first, length, MADV_DONTNEED) != 0) return;
  discarded_ += length;
  account_->Refund(length);
}

}  // namespace graphd
