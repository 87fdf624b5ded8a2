#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>

#include "runtime/core/buffer.h"
#include "runtime/core/cancellation.h"
#include "runtime/kernels/thread_pool.h"

namespace graphd::kernels {

class Companions;

// What a kernel may use besides its operands: threads, scratch memory, and word of cancellation.
class Workspace {
 public:
  // Without a pool, everything runs on the calling thread.
  explicit Workspace(const Account& account = UnlimitedAccount(), ThreadPool* pool = nullptr,
                     Cancellation* cancellation = nullptr, Companions* companions = nullptr)
      : account_(&account), pool_(pool), cancellation_(cancellation), companions_(companions) {}

  const Account& account() const { return *account_; }
  int threads() const { return pool_ != nullptr ? pool_->threads() : 1; }
  // The other runs that this step may share its product with; null for most steps.
  Companions* companions() const { return companions_; }
  Buffer Scratch(int64_t bytes) const { return {bytes, *account_}; }

  // Work that lasts more than a few milliseconds calls this, or goes through the loops below.
  void CheckCancelled() const {
    if (cancellation_ != nullptr) cancellation_->Check();
  }

  // For work that must not stop halfway.
  Workspace Uncancellable() const { return Workspace(*account_, pool_); }

  // For work that is already one task of a loop.
  Workspace Serial() const { return Workspace(*account_, nullptr, cancellation_); }

  // Calls `task(i)` for every i in [0, count), across threads.
  void ForEachTask(int64_t count, absl::FunctionRef<void(int64_t)> task) const;

  // Covers [0, count) with calls of `body(begin, end)`, across threads if the work pays for them.
  // Every `begin` is a multiple of `granule`.
  template <class Body>
  void ForEachRange(int64_t count, double nanoseconds_each, int64_t granule, Body&& body) const {
    const double nanoseconds = static_cast<double>(count) * nanoseconds_each;
    if (nanoseconds >= 2 * kShortestTaskNanoseconds) {
      SplitRange(count, nanoseconds, granule, body);
    } else if (count > 0) {
      body(int64_t{0}, count);
    }
  }

 private:
  static constexpr double kShortestTaskNanoseconds = 3'000;
  static constexpr double kLongestTaskNanoseconds = 500'000;

  void SplitRange(int64_t count, double nanoseconds, int64_t granule,
                  absl::FunctionRef<void(int64_t, int64_t)> body) const;

  const Account* account_;
  ThreadPool* pool_;
  Cancellation* cancellation_;
  Companions* companions_;
};

}  // namespace graphd::kernels
