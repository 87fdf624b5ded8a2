#pragma once

#include <array>

#include "runtime/kernels/products/gemm_loops.h"
#include "runtime/kernels/windows/finish.h"

// The innermost loop of a direct convolution: a tile of GEMM whose rows are patches that stay where
// they lie in the image, and whose result is finished before it leaves the registers.
namespace graphd::kernels {

template <class T>
struct PatchTile {
  int64_t rows;
  int64_t columns;
  int64_t depth;
  // Element k of patch i is starts[i][offsets[k]]. All kMaxTileRows starts are valid.
  const T* const* starts;
  const int64_t* offsets;
  Matrix<const T> weights;  // In whole vectors.
  int64_t second_vector;    // Where it lies behind the first, if there are just two.
  Matrix<T> output;         // The whole image.
  int64_t pixel;
  int64_t channel;
  bool accumulate;
  const Finish<T>* finish;
  // Weights that a later tile needs. Each step along the depth prefetches one stride further.
  uintptr_t upcoming;
  int64_t upcoming_stride;
};

// By rows - 1 and vectors - 1, up to the size of GEMM's tiles.
template <class T>
using PatchLoops =
    std::array<std::array<void (*)(const PatchTile<T>&), kMaxTileVectors>, kMaxTileRows>;

// Those of the best target that the processor has, for float and double.
template <class T>
const PatchLoops<T>& BestPatchLoops();

}  // namespace graphd::kernels
