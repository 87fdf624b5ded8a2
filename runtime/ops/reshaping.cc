// Ops that arrange all of a tensor's elements anew. Their outputs are views.

#include <bitset>

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/views.h"
#include "runtime/kernels/products/repeated_matrices.h"
#include "runtime/ops/array_rules.h"

namespace graphd::runtime {
namespace {

const Attr<std::vector<int64_t>> kSqueezeDims{"squeeze_dims", {}};
// Not TensorFlow's: a 0 in the shape stands for the input's dimension on that axis, as in ONNX.
const Attr<bool> kZeroKeepsDim{"zero_keeps_dim", false};
// Nor this: what is known of the result, although the shape is computed.
const Attr<Shape> kKnownShape{"known_shape", Shape::UnknownRank()};

using AxisSet = std::bitset<kMaxRank>;

AxisSet DistinctAxes(const Dims& axes, int rank) {
  AxisSet set;
  for (const int64_t given : axes) {
    const int axis = NormalizeAxis(given, rank);
    Require(!set[axis], kBadValue, "axis {} is named twice", axis);
    set[axis] = true;
  }
  return set;
}

int64_t ProductOfPositiveDims(const Shape& shape) {
  int64_t product = 1;
  for (const int64_t dim : shape) product *= std::max<int64_t>(dim, 1);
  return product;
}

// The size of the one open dimension of `target`. Where both shapes have zeros, those cancel.
int64_t OpenDim(const Shape& source, const Shape& target) {
  const bool zeros_cancel = std::ranges::find(target, 0) != target.end();
  const int64_t size = zeros_cancel ? ProductOfPositiveDims(source) : source.num_elements();
  return size / ProductOfPositiveDims(target);
}

// `target` with the dimension of `source` in place of each 0.
Shape KeepDims(Shape target, const Shape& source) {
  for (int axis = 0; axis < target.rank(); ++axis) {
    if (target[axis] != 0) continue;
    Require(!source.has_rank() || axis < source.rank(), kShapeMismatch,
            "shape {} keeps axis {}, which the input of shape {} lacks", target, axis, source);
    target[axis] = source.has_rank() ? source[axis] : kUnknownDim;
  }
  return target;
}

Shape ReshapedShape(InferContext& context) {
  std::optional<Dims> dims = context.ints(1);
  if (!dims) return SpelledShape(context, 1);
  VectorLength(context, 1);
  Shape target(*std::move(dims));
  Require(std::ranges::count(target, kUnknownDim) <= 1, kBadSize,
          "only one dimension may be -1, got shape {}", target);
  const Shape& source = context.shape(0);
  if (context.attr(kZeroKeepsDim)) target = KeepDims(std::move(target), source);
  target.Validate();
  Shape result = target;
  if (source.is_known()) {
    for (int axis = 0; axis < target.rank(); ++axis) {
      if (target[axis] == kUnknownDim) result[axis] = OpenDim(source, target);
    }
    Require(result.num_elements() == source.num_elements(), kShapeMismatch,
            "cannot reshape {} to {}. Input to reshape is a tensor with {} values, but the "
            "requested shape has {}",
            source, target, source.num_elements(), result.num_elements());
  }
  return result;
}

void InferReshape(InferContext& context) {
  const Shape shape = ReshapedShape(context);
  std::optional<Shape> merged = Merge(shape, context.attr(kKnownShape));
  Require(merged.has_value(), kShapeMismatch, "the result must have shape {}, got {}",
          context.attr(kKnownShape), shape);
  context.AddOutput(context.dtype(0), *std::move(merged));
}

void RunReshape(KernelContext& context) {
  const Shape& shape = context.output_shape(0);
  std::optional<Tensor> view = kernels::ReshapedView(context.input(0), shape);
  if (!view) view = kernels::Clone(context.input(0), context.workspace()).Reshaped(shape);
  context.SetOutput(0, *std::move(view));
}

void RepeatMatrices(KernelContext& context) {
  auto repeated =
      kernels::RepeatedMatrices::Of(context.input(0), context.output_shape(0), context.account());
  if (!repeated) return RunReshape(context);
  context.SetOutput(0, *std::move(repeated));
}

void InferExpandDims(InferContext& context) {
  const std::optional<int64_t> axis = context.integer(1);
  const Shape expanded = WithAxis(context.shape(0), axis.value_or(0), 1);
  context.AddOutput(context.dtype(0), axis ? expanded : RankOnly(expanded));
}

void InferSqueeze(InferContext& context) {
  const Shape& shape = context.shape(0);
  const std::vector<int64_t>& axes = context.attr(kSqueezeDims);
  if (axes.empty() ? !shape.is_known() : !shape.has_rank()) {
    return context.AddOutput(context.dtype(0), Shape::UnknownRank());
  }
  AxisSet named;
  for (const int64_t axis : axes) named[NormalizeAxis(axis, shape.rank())] = true;
  Shape result;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (named[axis]) {
      Require(shape[axis] == 1 || shape[axis] == kUnknownDim, kShapeMismatch,
              "axis {} of shape {} must have size 1 to be squeezed", axis, shape);
    } else if (!axes.empty() || shape[axis] != 1) {
      result.push_back(shape[axis]);
    }
  }
  context.AddOutput(context.dtype(0), std::move(result));
}

Dims Permuted(const Dims& dims, const Dims& permutation) {
  Dims permuted;
  for (const int64_t axis : permutation) permuted.push_back(dims[NormalizeAxis(axis, dims.size())]);
  return permuted;
}

void InferTranspose(InferContext& context) {
  const Shape shape = ShapeWithEntryPerAxis(context, 0, 1);
  const std::optional<Dims> permutation = context.ints(1);
  if (!permutation) return context.AddOutput(context.dtype(0), RankOnly(shape));
  DistinctAxes(*permutation, shape.rank());
  context.AddOutput(context.dtype(0), Shape(Permuted(shape.dims(), *permutation)));
}

void RunTranspose(KernelContext& context) {
  const Tensor& input = context.input(0);
  context.SetOutput(
      0, input.View(context.output_shape(0), Permuted(input.strides(), context.input(1).ToInts())));
}

void InferBroadcastTo(InferContext& context) {
  const Shape& source = context.shape(0);
  const Shape target = SpelledShape(context, 1);
  if (!source.has_rank() || !target.has_rank()) return context.AddOutput(context.dtype(0), target);
  std::optional<Shape> result = Merge(Broadcast(source, target), target);
  Require(result.has_value(), kShapeMismatch, "cannot broadcast shape {} to {}", source, target);
  context.AddOutput(context.dtype(0), *std::move(result));
}

void RunBroadcastTo(KernelContext& context) {
  context.SetOutput(0, kernels::BroadcastView(context.input(0), context.output_shape(0)));
}

void InferReverse(InferContext& context) {
  VectorLength(context, 1);
  const std::optional<Dims> axes = context.ints(1);
  if (axes && context.shape(0).has_rank()) DistinctAxes(*axes, context.shape(0).rank());
  LikeFirstInput(context);
}

void RunReverse(KernelContext& context) {
  Tensor view = context.input(0);
  for (const int64_t axis : context.input(1).ToInts())
    view = kernels::Reversed(view, NormalizeAxis(axis, view.rank()));
  context.SetOutput(0, std::move(view));
}

const RegisterOps kOps{
    {.name = "Reshape",
     .doc = "The same elements in another shape, of which one dimension may be -1.",
     .inputs = {{"tensor", kValues, kStrided}, {"shape", kIndexTypes}},
     .attrs = {&kZeroKeepsDim, &kKnownShape},
     .infer = InferReshape,
     .kernel = RunReshape},
    {.name = "_RepeatMatrices",
     .doc =
         "Reshape of a broadcast, whose copies of whole matrices are made only if they are read.",
     .inputs = {{"tensor", kFloats, kStrided}, {"shape", kIndexTypes}},
     .attrs = {&kZeroKeepsDim, &kKnownShape},
     .infer = InferReshape,
     .kernel = RepeatMatrices},
    {.name = "ExpandDims",
     .doc = "Inserts an axis of size 1.",
     .inputs = {{"input", kValues, kStrided}, {"axis", kIndexTypes}},
     .infer = InferExpandDims,
     .kernel = RunReshape},
    {.name = "Squeeze",
     .doc = "Removes the given axes of size 1, or all of them.",
     .inputs = {{"input", kValues, kStrided}},
     .attrs = {&kSqueezeDims},
     .infer = InferSqueeze,
     .kernel = RunReshape},
    {.name = "Transpose",
     .doc = "Reorders the axes: axis i of the output is axis perm[i] of the input.",
     .inputs = {{"x", kValues, kStrided}, {"perm", kIndexTypes}},
     .infer = InferTranspose,
     .kernel = RunTranspose},
    {.name = "BroadcastTo",
     .doc = "Repeats a tensor along new leading axes and axes of size 1.",
     .inputs = {{"input", kValues, kStrided}, {"shape", kIndexTypes}},
     .infer = InferBroadcastTo,
     .kernel = RunBroadcastTo},
    {.name = "ReverseV2",
     .doc = "Reverses the given axes.",
     .inputs = {{"tensor", kValues, kStrided}, {"axis", kIndexTypes}},
     .infer = InferReverse,
     .kernel = RunReverse},
};

}  // namespace
}  // namespace graphd::runtime
