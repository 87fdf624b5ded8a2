#include "runtime/kernels/products/thin.h"

#include <algorithm>
#include <tuple>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/products/thin.cc"
#include <hwy/foreach_target.h>

#include "runtime/kernels/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {
namespace {

template <int kDepth, class D, class T, class Part>
HWY_INLINE void MultiplyColumns(D d, const Product<T>& product, int64_t first, Part part) {
  hn::Vec<D> b[kDepth];
  for (int k = 0; k < kDepth; ++k) {
    T row[kLanes<D>] = {};
    for (int64_t j = 0; j < std::min(kLanes<D>, product.columns - first); ++j)
      row[j] = product.b(k, first + j);
    b[k] = hn::LoadU(d, row);
  }
  const auto a = product.a;
  const auto c = product.c.From(0, first);
  const bool accumulate = product.accumulate;
  for (int64_t i = 0, rows = product.rows; i < rows; ++i) {
    auto sum = accumulate ? part.Load(d, &c(i, 0)) : hn::Zero(d);
#pragma GCC unroll 8
    for (int k = 0; k < kDepth; ++k) sum += hn::Set(d, a(i, k)) * b[k];
    part.Store(sum, d, &c(i, 0));
  }
}

template <class T, int kDepth = kMostThinDepth>
HWY_FLATTEN void Multiply(const Product<T>& product) {
  if constexpr (kDepth > 1) {
    if (product.depth < kDepth) return Multiply<T, kDepth - 1>(product);
  }
  const hn::CappedTag<T, kMostThinColumns> d;
  ForEachVector(d, product.columns, [&](int64_t first, auto part) HWY_ATTR {
    MultiplyColumns<kDepth>(d, product, first, part);
  });
}

template <class... Types>
using LoopsOf = std::tuple<void (*)(const Product<Types>&)...>;

LoopsOf<float, double, uint32_t, uint64_t> FindThinLoops() {
  return {Multiply<float>, Multiply<double>, Multiply<uint32_t>, Multiply<uint64_t>};
}

}  // namespace
}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphd::kernels {

HWY_EXPORT(FindThinLoops);

template <class T>
void MultiplyThin(const Product<T>& product) {
  std::get<void (*)(const Product<T>&)>(HWY_DYNAMIC_DISPATCH(FindThinLoops)())(product);
}

template void MultiplyThin(const Product<float>&);
template void MultiplyThin(const Product<double>&);
template void MultiplyThin(const Product<uint32_t>&);
template void MultiplyThin(const Product<uint64_t>&);

}  // namespace graphd::kernels
#endif
