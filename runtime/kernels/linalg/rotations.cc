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

using Doubles = hn::ScalableTag<double>;
constexpr int64_t kVectors = 4;
constexpr int64_t kBandRows = kVectors * kLanes<Doubles>;

// The columns of the band are adjacent. Most rotations start with the column that the one before
// ended with, which therefore stays in the registers.
HWY_INLINE void RotateBand(std::span<const Rotation> rotations, double* band) {
  const Doubles d;
  const auto for_each_vector = [](auto visit) HWY_ATTR {
#pragma GCC unroll 4
    for (int64_t i = 0; i < kVectors; ++i) visit(i, i * kLanes<Doubles>);
  };
  for (auto next = rotations.begin(); next != rotations.end();) {
    int64_t column = next->x;
    double* x = band + column * kBandRows;
    hn::Vec<Doubles> held[kVectors];
    for_each_vector([&](int64_t i, int64_t row) HWY_ATTR { held[i] = hn::Load(d, x + row); });
    for (; next != rotations.end() && next->x == column; ++next) {
      column = next->y;
      double* const y = band + column * kBandRows;
      const auto cos = hn::Set(d, next->cos);
      const auto sin = hn::Set(d, next->sin);
      for_each_vector([&](int64_t i, int64_t row) HWY_ATTR {
        const auto old_y = hn::Load(d, y + row);
        hn::Store(hn::MulAdd(cos, held[i], sin * old_y), d, x + row);
        held[i] = hn::NegMulAdd(sin, held[i], cos * old_y);
      });
      x = y;
    }
    for_each_vector([&](int64_t i, int64_t row) HWY_ATTR { hn::Store(held[i], d, x + row); });
  }
}

HWY_FLATTEN void RotateRows(std::span<const Rotation> rotations, double* matrix, int64_t size,
                            int64_t begin, int64_t end, double* band) {
  for (int64_t first = begin; first < end; first += kBandRows) {
    const int64_t rows = std::min(kBandRows, end - first);
    if (rows < kBandRows) std::fill_n(band, size * kBandRows, 0);
    for (int64_t j = 0; j < size; ++j)
      std::copy_n(matrix + j * size + first, rows, band + j * kBandRows);
    RotateBand(rotations, band);
    for (int64_t j = 0; j < size; ++j)
      std::copy_n(band + j * kBandRows, rows, matrix + j * size + first);
  }
}

}  // namespace
}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphd::kernels {

HWY_EXPORT(RotateRows);

void RotationQueue::Flush() {
  constexpr int64_t kMostBandRows = 32;
  if (pending_.empty()) return;
  workspace_.ForEachRange(
      size_, 0.1 * pending_.size(), kMostBandRows, [&](int64_t begin, int64_t end) {
        const Buffer band = workspace_.Scratch(size_ * kMostBandRows * sizeof(double));
        HWY_DYNAMIC_DISPATCH(RotateRows)(pending_, matrix_, size_, begin, end, band.as<double>());
      });
  pending_.clear();
}

}  // namespace graphd::kernels
#endif
