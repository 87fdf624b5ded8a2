#include "runtime/kernels/reductions/reduce.h"

#include <limits>
#include <utility>

#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/elementwise/map.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/reductions/reduce_axis.h"
#include "runtime/kernels/reductions/reduce_loops.h"

namespace graphd::kernels {
namespace {

// Merges neighbouring axes of the set into the first of them, whose size grows to match.
Shape MergeAxes(Shape shape, AxisSet axes) {
  for (int axis = 0, first = -1; axis < shape.rank(); ++axis) {
    if (!axes[axis]) {
      if (shape[axis] != 1) first = -1;
    } else if (first < 0) {
      first = axis;
    } else {
      shape[first] *= std::exchange(shape[axis], 1);
    }
  }
  return shape;
}

// The longest axis goes first, since that leaves the least for the others.
Tensor ReduceAxes(BinaryFn fn, Elements elements, Shape shape, AxisSet axes,
                  const Workspace& workspace) {
  shape = MergeAxes(std::move(shape), axes);
  for (Tensor totals;; elements = Elements(totals, totals.dtype())) {
    int longest = -1;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (axes[axis] && shape[axis] > (longest < 0 ? 1 : shape[longest])) longest = axis;
    }
    if (longest < 0) return totals;
    const AxisSplit split = AxisSplit::Of(shape, longest);
    totals = ReduceAxis(fn, elements, split, workspace);
    shape[longest] = 1;
  }
}

// Casts to integers saturate and take NaN to zero, so a double can stand for every type here.
double ResultOfNothing(Reduction reduction) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  constexpr double kResults[] = {0, kNan, 1, -kInfinity, kInfinity, 1, 0};
  return kResults[static_cast<int>(reduction)];
}

DType AccumulatorType(Reduction reduction, DType dtype) {
  const bool only_compares = reduction == Reduction::kMax || reduction == Reduction::kMin;
  if (dtype == DType::kBool || (only_compares && dtype == DType::kUInt8)) return dtype;
  const DType wide = WideType(dtype);
  return reduction == Reduction::kMean && wide == DType::kInt32 ? DType::kInt64 : wide;
}

void DivideBy(int64_t count, Tensor& sums, const Workspace& workspace) {
  const Tensor divisor =
      CastTo(sums.dtype(), Tensor::Scalar(count, workspace.account()), workspace);
  Map(FindLoop(BinaryFn::kDiv, sums.dtype()), {&sums, &divisor}, sums, workspace);
}

template <class Input>
Tensor ReduceSeveral(Reduction reduction, const Input& input, AxisSet axes, const Shape& shape,
                     const Workspace& workspace) {
  const Elements elements(input, AccumulatorType(reduction, input.dtype()));
  Tensor totals = ReduceAxes(CombinerOf(reduction), elements, input.shape(), axes, workspace);
  if (reduction == Reduction::kMean) {
    DivideBy(input.shape().num_elements() / totals.size(), totals, workspace);
  }
  return CastTo(input.dtype(), totals.Reshaped(shape), workspace);
}

}  // namespace

Tensor Reduce(Reduction reduction, const Tensor& input, AxisSet axes, const Shape& shape,
              const Workspace& workspace) {
  const DType dtype = input.dtype();
  if (input.size() == 0) {
    Tensor result = Tensor::Allocate(dtype, shape, workspace.account());
    const Tensor value = Tensor::Scalar(ResultOfNothing(reduction), workspace.account());
    Fill(CastTo(dtype, value, workspace), result, workspace);
    return result;
  }
  if (input.size() == shape.num_elements()) return input.Reshaped(shape);
  return ReduceSeveral(reduction, input, axes, shape, workspace);
}

Tensor Reduce(Reduction reduction, const Evaluation& input, AxisSet axes, const Shape& shape,
              const Workspace& workspace) {
  return ReduceSeveral(reduction, input, axes, shape, workspace);
}

}  // namespace graphd::kernels
