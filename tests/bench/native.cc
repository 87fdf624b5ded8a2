#include "tests/bench/native.h"

#include <Eigen/Core>

namespace graphd::bench {

void EigenProduct(int rows, int depth, int columns, const float* a, const float* b, float* c) {
  using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  Eigen::Map<Matrix>(c, rows, columns).noalias() =
      Eigen::Map<const Matrix>(a, rows, depth) * Eigen::Map<const Matrix>(b, depth, columns);
}

int64_t SaturateMultiplyAdds() {
  constexpr int kLanes = EIGEN_MAX_STATIC_ALIGN_BYTES / sizeof(float);
  using Vector [[gnu::vector_size(kLanes * sizeof(float))]] = float;
  // Enough chains to hide the latency, and few enough for the registers.
  constexpr int kChains = kLanes == 8 ? 12 : 24;
  constexpr int kSteps = 20'000;

  static volatile float opaque = 0.5F;
  const Vector factor = Vector{} + opaque;
  Vector sums[kChains];
#pragma GCC unroll 24
  for (int i = 0; i < kChains; ++i) sums[i] = factor + static_cast<float>(i);
  for (int step = 0; step < kSteps; ++step) {
#pragma GCC unroll 24
    for (Vector& sum : sums) sum = sum * factor + factor;
  }
  Vector total = {};
#pragma GCC unroll 24
  for (const Vector& sum : sums) total += sum;
  float scalar = 0;
  for (int lane = 0; lane < kLanes; ++lane) scalar += total[lane];
  opaque = scalar > 0 ? 0.5F : 0.25F;
  return int64_t{2} * kLanes * kChains * kSteps;
}

void ReadWords(const uint64_t* words, int64_t count, int streams) {
  using Line [[gnu::vector_size(64), gnu::aligned(8)]] = uint64_t;
  constexpr int64_t kLinesAhead = 64;
  const auto* lines = reinterpret_cast<const Line*>(words);
  const int64_t length = count / 8 / streams;
  Line sum = {};
  for (int64_t i = 0; i < length; ++i) {
    for (int stream = 0; stream < streams; ++stream) {
      sum += lines[stream * length + i];
      __builtin_prefetch(lines + stream * length + i + kLinesAhead, /*rw=*/0, /*locality=*/2);
    }
  }
  asm volatile("" : : "m"(sum));
}

}  // namespace graphd::bench
