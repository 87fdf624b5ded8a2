#include "runtime/core/lasting_buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <mutex>
#include <utility>

#include "runtime/core/error.h"

namespace graphd {
namespace {

constexpr int64_t kSlabBytes = 64 << 20;
constexpr int64_t kSmallestInSlab = 128 << 10;
constexpr int64_t kLargestInSlab = kSlabBytes / 4;

// Addresses, each of which is given out once. Pages count only from when they are touched.
struct Slab {
  Slab()
      : first(
            mmap(nullptr, kSlabBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    Require(first != MAP_FAILED, kOutOfMemory, "the machine cannot supply {} bytes", kSlabBytes);
    madvise(first, kSlabBytes, MADV_HUGEPAGE);
  }
  Slab(const Slab&) = delete;
  ~Slab() { munmap(first, kSlabBytes); }

  void* const first;
  int64_t used = 0;
};

class SlabBuffer : public Buffer {
 public:
  SlabBuffer(int64_t bytes, Account payer) : Buffer(bytes), payer_(std::move(payer)) {
    static std::mutex mutex;
    static std::weak_ptr<Slab> newest;
    const std::lock_guard lock(mutex);
    slab_ = newest.lock();
    if (!slab_ || slab_->used + length() > kSlabBytes) newest = slab_ = std::make_shared<Slab>();
    payer_->Charge(bytes);
    data_ =
        static_cast<std::byte*>(slab_->first) + std::exchange(slab_->used, slab_->used + length());
  }

  ~SlabBuffer() override {
    // Or the kernel would fill the hole again, to make a huge page of it.
    madvise(data(), length(), MADV_NOHUGEPAGE);
    madvise(data(), length(), MADV_DONTNEED);
    payer_->Refund(bytes());
  }

 private:
  int64_t length() const {
    const int64_t page = sysconf(_SC_PAGESIZE);
    return (bytes() + page - 1) / page * page;
  }

  const Account payer_;
  std::shared_ptr<Slab> slab_;
};

}  // namespace

std::unique_ptr<Buffer> NewLastingBuffer(int64_t bytes, const Account& account) {
  if (bytes < kSmallestInSlab || bytes > kLargestInSlab)
    return std::make_unique<Buffer>(bytes, account);
  return std::make_unique<SlabBuffer>(bytes, account);
}

}  // namespace graphd
