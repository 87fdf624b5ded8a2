#include "runtime/core/buffer.h"

#include <sys/mman.h>

#include <cstdlib>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "runtime/core/error.h"

namespace graphd {
namespace {

constexpr uintptr_t kPageBytes = 4096;
constexpr int64_t kHugePageBytes = 2 << 20;

std::byte* AlignUp(void* pointer, uintptr_t alignment) {
  return static_cast<std::byte*>(pointer) + (-reinterpret_cast<uintptr_t>(pointer) % alignment);
}

}  // namespace

struct Buffer::DerivedForms {
  std::mutex mutex;
  std::map<std::string, std::unique_ptr<Buffer>, std::less<>> forms;
};

Buffer::Buffer(int64_t bytes, Account account) : bytes_(bytes), account_(std::move(account)) {
  account_->Charge(bytes);
  if (bytes <= std::ssize(small_)) return;
  // Aligned by hand, since aligned_alloc bypasses malloc's per-thread cache.
  allocation_ = std::malloc(bytes + kAlignment);
  if (allocation_ == nullptr) {
    account_->Refund(bytes);
    Fail(kOutOfMemory, "the machine cannot supply {} bytes", bytes);
  }
  data_ = AlignUp(allocation_, kAlignment);
  // Touching a fresh buffer page by page costs more than filling it.
  if (bytes >= kHugePageBytes) {
    madvise(AlignUp(data_, kPageBytes), bytes - kPageBytes, MADV_HUGEPAGE);
  }
}

Buffer::~Buffer() {
  delete derived_.load();
  std::free(allocation_);
  account_->Refund(bytes_);
}

void Buffer::Freeze() {
  if (frozen()) return;
  auto* forms = new DerivedForms;
  DerivedForms* none = nullptr;
  if (!derived_.compare_exchange_strong(none, forms)) delete forms;
}

const Buffer& Buffer::Derive(std::string_view key, int64_t bytes,
                             absl::FunctionRef<void(Buffer&)> fill) const {
  Require(frozen(), kInternal, "only a constant has derived forms");
  DerivedForms& derived = *derived_.load(std::memory_order_acquire);
  const std::lock_guard lock(derived.mutex);
  if (const auto found = derived.forms.find(key); found != derived.forms.end()) {
    return *found->second;
  }
  auto form = std::make_unique<Buffer>(bytes, account_);
  fill(*form);
  return *derived.forms.emplace(key, std::move(form)).first->second;
}

}  // namespace graphd
