#include "runtime/kernels/resampling/resize.h"

#include <algorithm>
#include <vector>

#include "runtime/kernels/movement/channels.h"
#include "runtime/kernels/movement/copy.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/resampling/resize.cc"
#include <hwy/foreach_target.h>

#include "runtime/kernels/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {
namespace {

// Makes rows [begin, end) of the output, each a weighted sum of rows of `width` elements.
template <class T>
HWY_FLATTEN void MixRows(const T* input, int64_t extent, int64_t width, const Taps& taps,
                         T extrapolation, int64_t begin, int64_t end, T* output) {
  const hn::ScalableTag<T> d;
  const int64_t outputs = taps.positions.dim(0);
  const int64_t count = taps.positions.dim(1);
  const T* slab = input + begin / outputs * extent * width;
  for (int64_t row = begin, position = begin % outputs; row < end; ++row) {
    const int64_t* const positions = taps.positions.data<int64_t>() + position * count;
    const double* const weights = taps.weights.data<double>() + position * count;
    T* const to = output + row * width;
    if (positions[0] < 0) {
      std::fill_n(to, width, extrapolation);
    } else {
      ForEachVector(d, width, [&](int64_t i, auto part) HWY_ATTR {
        const auto tap = [&](int64_t k)
                             HWY_ATTR { return part.Load(d, slab + positions[k] * width + i); };
        auto sum = tap(0) * hn::Set(d, static_cast<T>(weights[0]));
        for (int64_t k = 1; k < count; ++k) {
          sum = hn::MulAdd(tap(k), hn::Set(d, static_cast<T>(weights[k])), sum);
        }
        part.Store(sum, d, to + i);
      });
    }
    if (++position == outputs) {
      position = 0;
      slab += extent * width;
    }
  }
}

void ResizeRows(const Tensor& input, int axis, const Taps& taps, double extrapolation,
                int64_t begin, int64_t end, Tensor& output) {
  const int64_t width = DenseStrides(input.shape())[axis];
  if (input.dtype() == DType::kFloat32) {
    MixRows(input.data<float>(), input.dim(axis), width, taps, static_cast<float>(extrapolation),
            begin, end, output.mutable_data<float>());
  } else {
    MixRows(input.data<double>(), input.dim(axis), width, taps, extrapolation, begin, end,
            output.mutable_data<double>());
  }
}

}  // namespace
}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphd::kernels {

HWY_EXPORT(ResizeRows);

Tensor ResampleAxis(const Tensor& input, int axis, const Taps& taps, double extrapolation,
                    const Workspace& workspace) {
  Shape shape = input.shape();
  shape[axis] = taps.positions.dim(0);
  Tensor output = Tensor::Allocate(input.dtype(), shape, workspace.account());
  const int64_t width = DenseStrides(shape)[axis];
  const double nanoseconds = taps.positions.dim(1) * (1 + 0.1 * width);
  workspace.ForEachRange(output.size() / width, nanoseconds, 1, [&](int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(ResizeRows)(input, axis, taps, extrapolation, begin, end, output);
  });
  return output;
}

namespace {

Tensor ResizeAxis(const Tensor& input, int axis, const ResizeMethod& method,
                  const ResizedAxis& extents, const Workspace& workspace) {
  return ResampleAxis(input, axis, FindResizeTaps(method, extents, workspace), method.extrapolation,
                      workspace);
}

// The last axes have the shortest rows, so they are resized while the tensor is smallest.
Tensor ResizeDense(Tensor tensor, const ResizeMethod& method, std::span<const ResizedAxis> axes,
                   const Workspace& workspace) {
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    if (axes[axis].output >= axes[axis].input) continue;
    tensor = ResizeAxis(tensor, axis, method, axes[axis], workspace);
  }
  for (int axis = tensor.rank() - 1; axis >= 0; --axis) {
    if (axes[axis].output < axes[axis].input || ChangesNothing(method, axes[axis])) continue;
    tensor = ResizeAxis(tensor, axis, method, axes[axis], workspace);
  }
  return tensor;
}

}  // namespace

Tensor Resize(const Tensor& input, const ResizeMethod& method, std::span<const ResizedAxis> axes,
              const Workspace& workspace) {
  if (!LiesChannelsLast(input))
    return ResizeDense(Dense(input, workspace), method, axes, workspace);
  std::vector<ResizedAxis> moved(axes.begin(), axes.end());
  std::rotate(moved.begin() + 1, moved.begin() + 2, moved.end());
  return ChannelsFirst(ResizeDense(ChannelsLast(input), method, moved, workspace));
}

}  // namespace graphd::kernels
#endif
