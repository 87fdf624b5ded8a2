#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

#include "runtime/core/tensor.h"

namespace graphd::runtime {

// Lets the equal constants of a session share one buffer, and with it their packed forms.
// It keeps nothing alive. Safe across threads.
class ConstantPool {
 public:
  static constexpr int64_t kSmallestSharedBytes = 1024;

  // A pool may stand in front of another, whose constants it then finds too.
  explicit ConstantPool(ConstantPool* behind = nullptr) : behind_(behind) {}

  // Returns a frozen tensor equal to `tensor`.
  Tensor Intern(Tensor tensor);

 private:
  // Needs the lock. Returns no tensor if there is no equal one.
  Tensor FindEqual(const Tensor& tensor, size_t hash) const;

  ConstantPool* const behind_;
  std::mutex mutex_;
  std::unordered_multimap<size_t, std::weak_ptr<Buffer>> buffers_by_hash_;
  size_t next_sweep_ = 64;
};

}  // namespace graphd::runtime
