#include "runtime/device/remote_buffer.h"

namespace graphd::runtime {

std::byte* RemoteBuffer::Locate() const {
  const std::lock_guard lock(mutex_);
  if (!located_) located_ = Fetch(kernels::Workspace(payer_));
  data_.store(located_.buffer()->data(), std::memory_order_release);
  return located_.buffer()->data();
}

Tensor Here(const Tensor& tensor, const kernels::Workspace& workspace) {
  const RemoteBuffer* remote = RemoteBuffer::Of(tensor);
  if (remote == nullptr) return tensor;
  Tensor local = tensor.Over(remote->Fetch(workspace).buffer());
  local.set_device(0);
  return local;
}

}  // namespace graphd::runtime
