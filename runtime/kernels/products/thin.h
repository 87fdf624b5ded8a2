#pragma once

#include "runtime/kernels/products/gemm.h"

// Products whose b is so small that it is a few vectors, such as a rotation of many points. Tiles
// would spend their time on setting out.
namespace graphd::kernels {

inline constexpr int64_t kMostThinDepth = 8;
inline constexpr int64_t kMostThinColumns = 8;

template <class T>
bool IsThin(const Product<T>& product) {
  return product.depth <= kMostThinDepth && product.columns <= kMostThinColumns &&
         product.columns > 1;
}

template <class T>
void MultiplyThin(const Product<T>& product);

}  // namespace graphd::kernels
