#include "runtime/kernels/elementwise/accumulate.h"

namespace graphd::kernels {

Accumulator::Accumulator(BinaryFn fn, DType dtype) : element_(SizeOf(dtype)) {
  const DType wide = WideType(dtype);
  loop_ = FindLoop(fn, wide);
  if (wide == dtype) return;
  widen_ = FindCastLoop(dtype, wide);
  narrow_ = FindCastLoop(wide, dtype);
  loop_.nanoseconds_each *= 4;
}

void Accumulator::Apply(Tensor& target, const Tensor& operand, const Workspace& workspace) const {
  workspace.ForEachRange(target.size(), nanoseconds_each(), 64, [&](int64_t begin, int64_t end) {
    Apply(target.mutable_data() + begin * element_, operand.data() + begin * element_, end - begin);
  });
}

void Accumulator::ApplyWidened(std::byte* target, const std::byte* operand, int64_t count) const {
  constexpr int64_t kTile = 1024;
  alignas(Buffer::kAlignment) std::byte x[kTile * sizeof(int64_t)];
  alignas(Buffer::kAlignment) std::byte y[kTile * sizeof(int64_t)];
  for (int64_t i = 0; i < count; i += kTile) {
    const int64_t size = std::min(kTile, count - i);
    widen_(target + i * element_, x, size);
    widen_(operand + i * element_, y, size);
    loop_.run({.inputs = {x, y}, .output = x, .count = size});
    narrow_(x, target + i * element_, size);
  }
}

}  // namespace graphd::kernels
