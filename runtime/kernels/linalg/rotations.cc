#include "runtime/kernels/linalg/rotations.h"

#include <algorithm>
#include <span>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/linalg/rotations.cc"
#include <hwy/foreach_target.h>

#include "runtime/kernels/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {
namespace {

HWY_FLATTEN void RotateBand(std::span<const Rotation> rotations, double* band, int64_t rows,
                            int64_t column_stride) {
  const hn::ScalableTag<double> d;
  for (const Rotation& rotation : rotations) {
    double* const x = band + rotation.x * column_stride;
    double* const y = band + rotation.y * column_stride;
    const auto cos = hn::Set(d, rotation.cos);
    const auto sin = hn::Set(d, rotation.sin);
    ForEachVector(d, rows, [&](int64_t i, auto part) HWY_ATTR {
      const auto old_x = part.Load(d, x + i);
      const auto old_y = part.Load(d, y + i);
      part.Store(hn::MulAdd(cos, old_x, sin * old_y), d, x + i);
      part.Store(hn::NegMulAdd(sin, old_x, cos * old_y), d, y + i);
    });
  }
}

}  // namespace
}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphd::kernels {

HWY_EXPORT(RotateBand);

void RotationQueue::Flush() {
  constexpr int64_t kBandRows = 96;
  workspace_.ForEachRange(size_, 0.1 * pending_.size(), kBandRows, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; row += kBandRows) {
      HWY_DYNAMIC_DISPATCH(RotateBand)
      (pending_, matrix_ + row, std::min(kBandRows, end - row), size_);
    }
  });
  pending_.clear();
}

}  // namespace graphd::kernels
#endif
