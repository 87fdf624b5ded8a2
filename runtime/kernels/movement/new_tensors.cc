#include "runtime/kernels/movement/new_tensors.h"

#include <cstring>

#include "runtime/core/string_buffer.h"
#include "runtime/kernels/pacer.h"
#include "runtime/kernels/rounding.h"

namespace graphd::kernels {

Tensor Zeros(DType dtype, Shape shape, const Workspace& workspace) {
  Tensor zeros = Tensor::Allocate(dtype, std::move(shape), workspace.account());
  SetToZero(zeros, workspace);
  return zeros;
}

void SetToZero(Tensor& dense, const Workspace& workspace) {
  ForEachStretch(dense.bytes(), workspace, [&](int64_t begin, int64_t end) {
    std::memset(dense.mutable_data() + begin, 0, end - begin);
  });
}

Tensor OwningStrings(const Tensor& views, const Workspace& workspace) {
  constexpr auto kViewBytes = static_cast<int64_t>(sizeof(std::string_view));
  Pacer pacer(workspace);
  int64_t bytes = views.bytes();
  for (const std::string_view string : views.values<std::string_view>()) {
    pacer.Step();
    bytes += std::ssize(string);
  }
  const int64_t room = DivideUp(bytes, kViewBytes);
  Tensor owner =
      Tensor::FromBuffer(DType::kString, {room},
                         std::make_shared<StringBuffer>(room * kViewBytes, workspace.account()))
          .View(views.shape(), views.strides());
  auto* view = owner.mutable_data<std::string_view>();
  char* characters = owner.mutable_data<char>() + views.bytes();
  for (const std::string_view string : views.values<std::string_view>()) {
    pacer.Step(1 + std::ssize(string) / kViewBytes);
    *view++ = {characters, string.size()};
    characters = std::copy(string.begin(), string.end(), characters);
  }
  return owner;
}

}  // namespace graphd::kernels
