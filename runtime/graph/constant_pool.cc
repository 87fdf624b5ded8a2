#include "runtime/graph/constant_pool.h"

#include <absl/hash/hash.h>

#include "runtime/core/constant_buffer.h"

namespace graphd::runtime {
namespace {

bool IsWorthSharing(const Tensor& tensor) {
  return tensor.bytes() >= ConstantPool::kSmallestSharedBytes && tensor.dtype() != DType::kString &&
         tensor.dense() && tensor.bytes() == tensor.buffer()->bytes();
}

}  // namespace

Tensor ConstantPool::Intern(Tensor tensor) {
  if (tensor.size() <= 1 || tensor.buffer()->frozen()) return tensor;
  Tensor constant = tensor.Frozen();
  if (!IsWorthSharing(tensor)) return constant;
  const size_t hash =
      absl::HashOf(tensor.dtype(), absl::string_view(tensor.data<char>(), tensor.bytes()));

  if (behind_ != nullptr) {
    const std::lock_guard lock(behind_->mutex_);
    if (Tensor equal = behind_->FindEqual(tensor, hash)) return equal;
  }
  const std::lock_guard lock(mutex_);
  if (Tensor equal = FindEqual(tensor, hash)) return equal;
  if (buffers_by_hash_.size() >= next_sweep_) {
    std::erase_if(buffers_by_hash_, [](const auto& entry) { return entry.second.expired(); });
    next_sweep_ = 2 * buffers_by_hash_.size() + 64;
  }
  buffers_by_hash_.emplace(hash, constant.buffer());
  return constant;
}

Tensor ConstantPool::FindEqual(const Tensor& tensor, size_t hash) const {
  for (auto [entry, end] = buffers_by_hash_.equal_range(hash); entry != end; ++entry) {
    std::shared_ptr<Buffer> buffer = entry->second.lock();
    if (!buffer || buffer->bytes() != tensor.bytes()) continue;
    Tensor candidate = Tensor::FromBuffer(tensor.dtype(), tensor.shape(), std::move(buffer));
    if (Identical(ConstantBuffer::Borrow(candidate), tensor)) return candidate;
  }
  return {};
}

}  // namespace graphd::runtime
