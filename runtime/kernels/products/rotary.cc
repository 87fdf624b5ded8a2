#include "runtime/kernels/products/rotary.h"

#include <algorithm>

#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/views.h"
#include "runtime/kernels/products/matrix_batch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/products/rotary.cc"
#include <hwy/foreach_target.h>

#include "runtime/kernels/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {
namespace {

template <class T>
HWY_FLATTEN void RotateRow(const T* x, const T* cosine, const T* sine, int64_t half, T* output) {
  const hn::ScalableTag<T> d;
  ForEachVector(d, half, [&](int64_t i, auto part) HWY_ATTR {
    const int64_t j = i + half;
    const auto first = part.Load(d, x + i);
    const auto second = part.Load(d, x + j);
    part.Store(hn::NegMulAdd(second, part.Load(d, sine + i), first * part.Load(d, cosine + i)), d,
               output + i);
    part.Store(hn::MulAdd(first, part.Load(d, sine + j), second * part.Load(d, cosine + j)), d,
               output + j);
  });
}

// Rows [begin, end), counted through all the matrices.
void RotateRows(const MatrixBatch (&inputs)[3], int64_t begin, int64_t end, Tensor& output) {
  const int64_t rows = output.dim(output.rank() - 2);
  const int64_t length = output.dim(output.rank() - 1);
  Dispatch<float, double>(output.dtype(), [&]<class T>(T) {
    for (int64_t matrix = begin / rows; matrix * rows < end; ++matrix) {
      const Matrix<const T> x = inputs[0].At<T>(matrix);
      const Matrix<const T> cosine = inputs[1].At<T>(matrix);
      const Matrix<const T> sine = inputs[2].At<T>(matrix);
      const Matrix<T> result{output.mutable_data<T>() + matrix * rows * length, length};
      const int64_t last = std::min(rows, end - matrix * rows);
      for (int64_t i = std::max<int64_t>(0, begin - matrix * rows); i < last; ++i) {
        RotateRow(&x(i, 0), &cosine(i, 0), &sine(i, 0), length / 2, &result(i, 0));
      }
    }
  });
}

}  // namespace
}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphd::kernels {

HWY_EXPORT(RotateRows);

void Rotary(const Tensor& x, const Tensor& cosine, const Tensor& sine, Tensor& output,
            const Workspace& workspace) {
  Tensor result = output.rank() > 1 ? output : output.Reshaped({1, output.size()});
  const Shape& shape = result.shape();
  const auto with_contiguous_rows = [&](const Tensor& input) {
    Tensor view = BroadcastView(input, shape);
    return view.strides().back() == 1 ? view : Clone(view, workspace);
  };
  const Tensor views[] = {with_contiguous_rows(x), with_contiguous_rows(cosine),
                          with_contiguous_rows(sine)};
  const MatrixBatch inputs[] = {{views[0], shape}, {views[1], shape}, {views[2], shape}};
  const int64_t rows = result.size() / shape.dims().back();
  workspace.ForEachRange(rows, 3 + 0.05 * static_cast<double>(result.bytes()) / rows, 1,
                         [&](int64_t begin, int64_t end) {
                           HWY_DYNAMIC_DISPATCH(RotateRows)(inputs, begin, end, result);
                         });
}

}  // namespace graphd::kernels
#endif
