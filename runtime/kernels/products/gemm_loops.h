#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "runtime/kernels/products/gemm.h"
#include "runtime/kernels/rounding.h"

// The innermost loops of a matrix product, which alone depend on the vector target.
namespace graphd::kernels {

inline constexpr int kCacheLineBytes = 64;
inline constexpr int kMaxTileRows = 8;
inline constexpr int kMaxTileVectors = 3;
inline constexpr int kMaxTileRowBytes = kMaxTileVectors * 64;
inline constexpr int kMaxDotRows = 4;
inline constexpr int kDotColumns = 4;
inline constexpr int kMaxSweepRows = 2;

// A result's memory is often in the cache of another core, which read its last contents. Asking
// for it before the tiles start keeps their stores from waiting on that core.
template <class T>
void PrefetchForWriting(Matrix<T> c, int64_t rows, int64_t columns) {
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t j = 0; j < columns; j += kCacheLineBytes / sizeof(T)) {
      const T* element = c.data + i * c.row_stride + j;
#ifdef __x86_64__
      asm volatile("prefetchw %0" : : "m"(*element));  // The builtin would need a compiler flag.
#else
      __builtin_prefetch(element, /*rw=*/1);
#endif
    }
  }
}

// A product whose result fits in registers: a few rows by a few whole vectors.
template <class T>
struct Tile {
  int64_t depth;
  Matrix<const T> a;
  const T* b;
  int64_t b_stride;
  T* c;
  int64_t c_stride;
  bool accumulate;  // Adds to c instead of overwriting it.
  // Memory that a later tile needs. Each step along the depth prefetches one stride further.
  uintptr_t upcoming;
  int64_t upcoming_stride;
  // Where a fetching tile copies the rows of b that it reads; may be null.
  T* copy;
  int64_t copy_stride;
};

template <class T>
struct GemmLoops {
  int lanes;
  int tile_rows;
  int tile_vectors;
  int dot_rows;

  // By rows - 1 and vectors - 1.
  using Tiles = std::array<std::array<void (*)(const Tile<T>&), kMaxTileVectors>, kMaxTileRows>;
  Tiles tile;
  // These prefetch a whole row of a panel at each step, not just a cache line, and can copy b.
  Tiles fetching_tile;
  // By rows - 1. For an a with contiguous rows and a b with contiguous columns, at least a vector
  // long. Here c may have any strides.
  std::array<void (*)(const Product<T>&), kMaxDotRows> dots;
  // By rows - 1. For a b with contiguous rows.
  std::array<void (*)(const Product<T>&), kMaxSweepRows> sweeps;
  // Copies depth x columns of b into panels of depth x width, zeroing the rest of the last vector.
  void (*pack)(Matrix<const T> b, int64_t depth, int64_t columns, int64_t width, T* panels);

  int64_t panel_width() const { return int64_t{lanes} * tile_vectors; }
  // A narrow b gets a narrow panel.
  int64_t PackedWidth(int64_t columns) const {
    return std::min(panel_width(), RoundUp(columns, lanes));
  }
};

// Those of the best target that the processor has.
template <class T>
const GemmLoops<T>& BestGemmLoops();

// Tiles for which an element of a holds several uint8, and one of b as many int8, each in an equal
// share of the bits. They add up the products as int32.
struct ByteGemmLoops {
  int numbers_per_word;
  GemmLoops<uint32_t> gemm;
};

const ByteGemmLoops& BestByteGemmLoops();

}  // namespace graphd::kernels
