#pragma once

#include <optional>

#include "runtime/kernels/elementwise/map_loops.h"
#include "runtime/kernels/products/gemm.h"

namespace graphd::kernels {

// c = activation(scale c + bias) + residual, for a product's result while it is in the cache.
// The addends may be null; their rows are contiguous, and have stride zero if all are the same.
template <class T>
struct Epilogue {
  Matrix<T> c;
  T scale = 1;
  Matrix<const T> bias = {};
  Matrix<const T> residual = {};
};

template <class T>
using EpilogueLoop = void (*)(const Epilogue<T>&, const Region&);

// For float and double, and an activation of kRelu, kTanh, kSigmoid, kGelu or kGeluTanh.
template <class T>
EpilogueLoop<T> FindEpilogueLoop(std::optional<UnaryFn> activation);

}  // namespace graphd::kernels
