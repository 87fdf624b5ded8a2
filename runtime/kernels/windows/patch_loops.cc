#include "runtime/kernels/windows/patch_loops.h"

#include <tuple>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/windows/patch_loops.cc"
#include <hwy/foreach_target.h>

#include "runtime/kernels/windows/finish-inl.h"

// Every loop over an array of vectors is unrolled in full, or the array would live in memory.
HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {
namespace {

constexpr bool kHas32Registers = HWY_ARCH_ARM_A64 || (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3);
constexpr int kMostRows = kHas32Registers ? kMaxTileRows : 6;
constexpr int kMostVectors = kHas32Registers ? kMaxTileVectors : 2;

template <class T, class V, int kRows, class Part>
HWY_INLINE void StoreColumn(const PatchTile<T>& tile, const V (&sums)[kRows], int64_t column,
                            Part part) {
  const int64_t channel = tile.channel + column;
  Finisher(*tile.finish, channel, part)
      .Store(sums, tile.rows, tile.output, tile.pixel * tile.output.row_stride + channel);
}

// The rare cases are out of line: a ragged column, or one that adds to an earlier block's sums.
template <class T, class V, int kRows>
HWY_NOINLINE void StoreOddColumn(const PatchTile<T>& tile, V (&sums)[kRows], int64_t column) {
  const hn::ScalableTag<T> d;
  const int64_t lanes = std::min(tile.columns - column, kLanes<decltype(d)>);
  ForEachVector(d, lanes, [&](int64_t, auto part) HWY_ATTR {
    for (int r = 0; r < tile.rows && tile.accumulate; ++r) {
      sums[r] += part.Load(d, &tile.output(tile.pixel + r, tile.channel + column));
    }
    StoreColumn(tile, sums, column, part);
  });
}

template <class T, int kRows, int kVectors>
void MultiplyPatches(const PatchTile<T>& tile) {
  const hn::ScalableTag<T> d;
  using V = hn::Vec<decltype(d)>;
  constexpr int64_t kStep = kLanes<decltype(d)>;
  V sums[kVectors][kRows];
  const T* starts[kRows];
  HWY_UNROLL(8) for (int r = 0; r < kRows; ++r) {
    starts[r] = tile.starts[r];
    HWY_UNROLL(8) for (int v = 0; v < kVectors; ++v) sums[v][r] = hn::Zero(d);
  }
  const T* weights = tile.weights.data;
  uintptr_t upcoming = tile.upcoming;
  const int64_t* offset = tile.offsets;
  const int64_t* const end = offset + tile.depth;
  do {
    V row[kVectors];
    HWY_UNROLL(8) for (int v = 0; v < kVectors; ++v) {
      row[v] = hn::LoadU(d, weights + v * (kVectors == 2 ? tile.second_vector : kStep));
    }
    __builtin_prefetch(reinterpret_cast<const void*>(upcoming), /*rw=*/0, /*locality=*/2);
    HWY_UNROLL(8) for (int r = 0; r < kRows; ++r) {
      const V x = hn::Set(d, starts[r][*offset]);
      HWY_UNROLL(8)
      for (int v = 0; v < kVectors; ++v) sums[v][r] = hn::MulAdd(x, row[v], sums[v][r]);
    }
    weights += tile.weights.row_stride;
    upcoming += tile.upcoming_stride;
  } while (++offset != end);
  HWY_UNROLL(8) for (int v = 0; v < kVectors; ++v) {
    if (!tile.accumulate && (v + 1 < kVectors || tile.columns == kVectors * kStep)) {
      StoreColumn(tile, sums[v], v * kStep, WholeVector());
    } else {
      V copy[kRows];
      HWY_UNROLL(8) for (int r = 0; r < kRows; ++r) copy[r] = sums[v][r];
      StoreOddColumn(tile, copy, v * kStep);
    }
  }
}

// Few heights are compiled: strips are cut evenly, so nearly all have one of the two greatest.
constexpr int HeightFor(int rows) {
  return rows == 1 ? 1 : rows <= kMostRows / 2 ? kMostRows / 2 : std::max(rows, kMostRows - 1);
}

template <class T, int... i>
constexpr PatchLoops<T> MakeLoops(std::integer_sequence<int, i...>) {
  PatchLoops<T> loops{};
  ((loops[i / kMostVectors][i % kMostVectors] =
        MultiplyPatches<T, HeightFor(i / kMostVectors + 1), i % kMostVectors + 1>),
   ...);
  return loops;
}

const auto& PatchLoopsOfEachType() {
  constexpr std::make_integer_sequence<int, kMostRows * kMostVectors> kSizes;
  static constexpr std::tuple kBoth{MakeLoops<float>(kSizes), MakeLoops<double>(kSizes)};
  return kBoth;
}

}  // namespace
}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphd::kernels {

HWY_EXPORT(PatchLoopsOfEachType);

template <class T>
const PatchLoops<T>& BestPatchLoops() {
  return std::get<PatchLoops<T>>(HWY_DYNAMIC_DISPATCH(PatchLoopsOfEachType)());
}

template const PatchLoops<float>& BestPatchLoops();
template const PatchLoops<double>& BestPatchLoops();

}  // namespace graphd::kernels
#endif
