#include "runtime/core/large_blocks.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <vector>

namespace graphd {
namespace {

constexpr std::chrono::milliseconds kLongestUnused{500};
constexpr size_t kMostRanges = 256;

bool keeps_spares = false;

int64_t InWholePages(int64_t bytes) {
  const int64_t page = sysconf(_SC_PAGESIZE);
  return (bytes + page - 1) / page * page;
}

// Mapped ranges that nothing uses, joined where they touch.
class Spares {
 public:
  // It outlives every buffer, and its own thread.
  static Spares& Get() {
    static auto* const spares = new Spares;
    return *spares;
  }

  // If none fits, as much is returned to the system, so that spares never raise the peak.
  std::byte* Take(int64_t bytes) {
    const std::lock_guard lock(mutex_);
    ++takes_;
    const auto waste = [&](Range range) { return static_cast<uint64_t>(range.bytes - bytes); };
    const auto best = std::ranges::min_element(ranges_, {}, waste);
    if (best == ranges_.end() || best->bytes < bytes) {
      ShrinkTo(total_ - bytes);
      return nullptr;
    }
    std::byte* const block = best->first;
    *best = {block + bytes, best->bytes - bytes};
    if (best->bytes == 0) ranges_.erase(best);
    total_ -= bytes;
    return block;
  }

  void Give(std::byte* first, int64_t bytes) {
    const std::lock_guard lock(mutex_);
    Range joined{first, bytes};
    std::erase_if(ranges_, [&](Range range) {
      if (range.first + range.bytes != first && range.first != first + bytes) return false;
      joined = {std::min(joined.first, range.first), joined.bytes + range.bytes};
      return true;
    });
    ranges_.push_back(joined);
    if (total_ == 0) filled_.notify_one();
    total_ += bytes;
    ShrinkTo(ranges_.size() < kMostRanges ? limit_ : 0);
  }

  void Clear() {
    const std::lock_guard lock(mutex_);
    ShrinkTo(0);
  }

  [[noreturn]] void Tend(int64_t limit) {
    std::unique_lock lock(mutex_);
    limit_ = limit;
    while (true) {
      filled_.wait(lock, [&] { return total_ > 0; });
      const int64_t takes = takes_;
      lock.unlock();
      std::this_thread::sleep_for(kLongestUnused);
      lock.lock();
      if (takes == takes_) ShrinkTo(0);
    }
  }

 private:
  struct Range {
    std::byte* first;
    int64_t bytes;
  };

  // So that giving, which destructors do, allocates nothing.
  Spares() { ranges_.reserve(kMostRanges); }

  // The oldest go first.
  void ShrinkTo(int64_t bytes) {
    for (; total_ > bytes && !ranges_.empty(); ranges_.erase(ranges_.begin())) {
      munmap(ranges_.front().first, ranges_.front().bytes);
      total_ -= ranges_.front().bytes;
    }
  }

  std::mutex mutex_;
  std::condition_variable filled_;
  std::vector<Range> ranges_;
  int64_t total_ = 0;
  int64_t limit_ = 0;
  int64_t takes_ = 0;
};

}  // namespace

void* AllocateLargeBlock(int64_t bytes) {
  const int64_t length = InWholePages(bytes);
  if (void* spare = keeps_spares ? Spares::Get().Take(length) : nullptr) return spare;
  void* block = keeps_spares ? mmap(nullptr, length, PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                             : std::aligned_alloc(InWholePages(1), length);
  if (block == MAP_FAILED || block == nullptr) return nullptr;
  // Touching a fresh block page by page costs more than filling it.
  madvise(block, length, MADV_HUGEPAGE);
  return block;
}

void FreeLargeBlock(void* block, int64_t bytes) {
  if (!keeps_spares) return std::free(block);
  Spares::Get().Give(static_cast<std::byte*>(block), InWholePages(bytes));
}

void KeepSpareBlocks(int64_t bytes) {
  keeps_spares = true;
  std::thread([bytes] { Spares::Get().Tend(bytes); }).detach();
}

void ReturnSpareBlocks() { Spares::Get().Clear(); }

}  // namespace graphd
