#include "runtime/kernels/copy.h"

#include <cstring>

#include "runtime/kernels/views.h"

namespace graphd::kernels {

void Copy(const Tensor& from, Tensor& to, const Workspace& workspace) {
  const auto element = static_cast<int64_t>(SizeOf(from.dtype()));
  const Dims from_strides = from.strides();
  const Dims to_strides = to.strides();
  workspace.ForEachRange(from.size(), 5, 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      int64_t source = 0;
      int64_t target = 0;
      int64_t rest = i;
      for (int axis = from.rank() - 1; axis >= 0; rest /= from.dim(axis--)) {
        source += rest % from.dim(axis) * from_strides[axis];
        target += rest % from.dim(axis) * to_strides[axis];
      }
      std::memcpy(to.mutable_data() + target * element, from.data() + source * element, element);
    }
  });
}

void Fill(const Tensor& value, Tensor& to, const Workspace& workspace) {
  Copy(BroadcastView(value, to.shape()), to, workspace);
}

Tensor Clone(const Tensor& tensor, const Workspace& workspace) {
  Tensor copy = Tensor::Allocate(tensor.dtype(), tensor.shape(), workspace.account());
  Copy(tensor, copy, workspace);
  if (copy.dtype() == DType::kString) {
    copy = Tensor::FromStrings(copy.shape(), copy.values<std::string_view>(), workspace.account());
  }
  copy.set_device(tensor.device());
  return copy;
}

Tensor Compact(const Tensor& tensor, const Workspace& workspace) {
  int64_t used = tensor.bytes();
  if (tensor.dense() && tensor.dtype() == DType::kString) {
    for (const std::string_view string : tensor.values<std::string_view>()) used += string.size();
  }
  const bool wasteful = 2 * used < tensor.buffer()->bytes();
  return wasteful ? Clone(tensor, workspace) : Dense(tensor, workspace);
}

}  // namespace graphd::kernels
