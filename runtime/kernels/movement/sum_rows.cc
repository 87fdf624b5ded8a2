#include "runtime/kernels/movement/sum_rows.h"

#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/movement/updates.h"
#include "runtime/kernels/wrapping.h"

namespace graphd::kernels {
namespace {

// The compiler vectorises the loop of a fixed length.
template <class T>
void AddScaled(T* __restrict to, const T* __restrict from, T weight, int64_t count) {
  constexpr int64_t kBlock = 8;
  int64_t i = 0;
  for (; i + kBlock <= count; i += kBlock) {
#pragma GCC unroll 8
    for (int64_t j = 0; j < kBlock; ++j)
      to[i + j] = WrappingSum(to[i + j], WrappingProduct(weight, from[i + j]));
  }
  for (; i < count; ++i) to[i] = WrappingSum(to[i], WrappingProduct(weight, from[i]));
}

}  // namespace

void SumRows(const Tensor& from, const RowNumbers& sources, const RowNumbers& targets,
             const Tensor& weights, Tensor& to, const Workspace& workspace) {
  if (to.size() == 0) return;
  const int64_t width = to.size() / targets.limit();
  DispatchWide(to.dtype(), [&]<class T>(T) {
    ForEachUpdate(targets, 2 + 0.2 * width, workspace, [&](int64_t i, int64_t row) {
      AddScaled(to.mutable_data<T>() + row * width, from.data<T>() + sources.data()[i] * width,
                weights.data<T>()[i], width);
    });
  });
}

}  // namespace graphd::kernels
