#include "runtime/ops/reduction_rules.h"

#include <algorithm>

#include "runtime/kernels/movement/channels.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/views.h"

namespace graphd::runtime {

using kernels::AxisSet;

AxisSet ToAxisSet(const Dims& axes, int rank) {
  AxisSet set;
  for (const int64_t axis : axes) {
    const int normalized = NormalizeAxis(axis, rank);
    Require(!set[normalized], kBadValue, "axis {} is named twice", normalized);
    set.set(normalized);
  }
  return set;
}

Shape ReducedShape(const Shape& input, AxisSet axes, bool keep_dims) {
  Shape shape;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (!axes[axis] || keep_dims) shape.push_back(axes[axis] ? 1 : input[axis]);
  }
  return shape;
}

Tensor ReduceAsTheyLie(std::span<const Tensor> inputs, const Shape& whole, AxisSet axes,
                       const Shape& shape, Reducer reduce, const kernels::Workspace& workspace) {
  const auto is_image = [&](const Tensor& x) {
    return kernels::LiesChannelsLast(x) && x.shape() == whole;
  };
  if (std::ranges::none_of(inputs, is_image)) return reduce(inputs, whole, axes, shape);
  const Shape ones(Dims(whole.rank(), 1));
  absl::InlinedVector<Tensor, 3> turned;
  for (const Tensor& x : inputs) {
    turned.push_back(kernels::ChannelsLast(kernels::BroadcastView(x, Broadcast(x.shape(), ones))));
  }
  AxisSet moved = axes >> 2 << 1;
  moved.set(0, axes[0]).set(whole.rank() - 1, axes[1]);
  const Shape pixels = kernels::ChannelsLast(whole);
  const Tensor result = reduce(turned, pixels, moved, ReducedShape(pixels, moved, true));
  return kernels::Dense(kernels::ChannelsFirst(result), workspace).Reshaped(shape);
}

}  // namespace graphd::runtime
