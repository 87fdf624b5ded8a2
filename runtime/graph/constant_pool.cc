#include "runtime/graph/constant_pool.h"

#include <absl/hash/hash.h>

namespace graphd::runtime {
namespace {

bool IsWorthSharing(const Tensor& tensor) {
  return tensor.bytes() >= ConstantPool::kSmallestSharedBytes && tensor.dtype() != DType::kString &&
         tensor.dense() && tensor.bytes() == tensor.buffer()->bytes();
}

}  // namespace

Tensor ConstantPool::Intern(Tensor tensor) {
  if (tensor.size() > 1) tensor.buffer()->Freeze();
  if (!IsWorthSharing(tensor)) return tensor;
  const size_t hash =
      absl::HashOf(tensor.dtype(), absl::string_view(tensor.data<char>(), tensor.bytes()));

  const std::lock_guard lock(mutex_);
  for (auto [entry, end] = buffers_by_hash_.equal_range(hash); entry != end; ++entry) {
    std::shared_ptr<Buffer> buffer = entry->second.lock();
    if (!buffer || buffer->bytes() != tensor.bytes()) continue;
    Tensor candidate = Tensor::FromBuffer(tensor.dtype(), tensor.shape(), std::move(buffer));
    if (Identical(candidate, tensor)) return candidate;
  }
  if (buffers_by_hash_.size() >= next_sweep_) {
    std::erase_if(buffers_by_hash_, [](const auto& entry) { return entry.second.expired(); });
    next_sweep_ = 2 * buffers_by_hash_.size() + 64;
  }
  buffers_by_hash_.emplace(hash, tensor.buffer());
  return tensor;
}

}  // namespace graphd::runtime
