// Ops that lay tensors side by side in a larger one.

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/movement/append.h"
#include "runtime/kernels/movement/channels.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/views.h"
#include "runtime/ops/array_rules.h"

namespace graphd::runtime {
namespace {

const Attr<int64_t> kAxis{"axis", 0};

// What the first `count` inputs say together of their shape, once `relax` has dropped from each
// what may differ.
Shape CommonShape(const InferContext& context, int count, absl::FunctionRef<Shape(Shape)> relax) {
  Require(count > 0, kBadRequest, "expected at least one tensor to join");
  Shape common = Shape::UnknownRank();
  for (int i = 0; i < count; ++i) {
    std::optional<Shape> merged = Merge(common, relax(context.shape(i)));
    Require(merged.has_value(), kShapeMismatch, "tensor {} must have shape {}, got {}", i, common,
            context.shape(i));
    common = *std::move(merged);
  }
  return common;
}

void InferConcat(InferContext& context) {
  const int count = context.num_inputs() - 1;
  const std::optional<int64_t> given_axis = context.integer(count);
  Shape result = CommonShape(context, count, [&](Shape shape) {
    if (!given_axis || !shape.has_rank()) return RankOnly(shape);
    shape[NormalizeAxis(*given_axis, shape.rank())] = kUnknownDim;
    return shape;
  });
  if (result.has_rank() && (given_axis || result.rank() <= 1)) {
    const int axis = NormalizeAxis(given_axis.value_or(0), result.rank());
    result[axis] = 0;
    for (int i = 0; i < count; ++i) {
      const Shape& shape = context.shape(i);
      result[axis] = AddDims(result[axis], shape.has_rank() ? shape[axis] : kUnknownDim);
    }
  }
  context.AddOutput(context.dtype(0), std::move(result));
}

void RunConcat(KernelContext& context) {
  const int count = context.num_inputs() - 1;
  const Shape& shape = context.output_shape(0);
  const int axis = NormalizeAxis(context.input(count).ToInts()[0], shape.rank());
  for (int i = 0; i < count; ++i) {
    if (context.input(i).dim(axis) == shape[axis]) return context.SetOutput(0, context.input(i));
  }
  const Tensor& first = context.input(0);
  const Tensor output = kernels::LiesChannelsLast(first) && axis == 1
                            ? kernels::AllocateChannelsLast(first.dtype(), shape, context.account())
                            : context.AllocateOutput(0);
  context.SetOutput(0, output);
  int64_t begin = 0;
  for (int i = 0; i < count; ++i) {
    const Tensor& part = context.input(i);
    Tensor place = kernels::Narrowed(output, axis, begin, part.dim(axis));
    kernels::Copy(part, place, context.workspace());
    context.workspace().CheckCancelled();
    begin += part.dim(axis);
  }
}

// Spare room pays only where the tail is a small part of the whole.
void RunAppend(KernelContext& context) {
  const Tensor& head = context.input(0);
  const Tensor& tail = context.input(1);
  if (tail.size() == 0 || tail.size() > head.size() / 4) return RunConcat(context);
  const int axis = NormalizeAxis(context.input(2).ToInts()[0], head.rank());
  context.SetOutput(0, kernels::Append(head, tail, axis, context.workspace()));
}

void InferPack(InferContext& context) {
  const Shape part = CommonShape(context, context.num_inputs(), [](Shape shape) { return shape; });
  context.AddOutput(context.dtype(0), WithAxis(part, context.attr(kAxis), context.num_inputs()));
}

void RunPack(KernelContext& context) {
  const Tensor& output = context.AllocateOutput(0);
  const int axis = NormalizeAxis(context.attr(kAxis), output.rank());
  for (int i = 0; i < context.num_inputs(); ++i) {
    Tensor place = kernels::Selected(output, axis, i);
    kernels::Copy(context.input(i), place, context.workspace());
    context.workspace().CheckCancelled();
  }
}

void InferTile(InferContext& context) {
  Shape shape = ShapeWithEntryPerAxis(context, 0, 1);
  const std::optional<Dims> multiples = context.ints(1);
  if (!multiples) return context.AddOutput(context.dtype(0), RankOnly(shape));
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const int64_t dim = shape[axis];
    const int64_t multiple = (*multiples)[axis];
    Require(multiple >= 0, kBadSize, "a multiple cannot be negative, got {}", multiple);
    if (dim == kUnknownDim && multiple > 0) continue;
    Require(!__builtin_mul_overflow(dim, multiple, &shape[axis]), kBadSize,
            "a dimension of {} x {} overflows", dim, multiple);
  }
  context.AddOutput(context.dtype(0), std::move(shape));
}

// Tiling is broadcasting along a new axis before each of the input's.
void RunTile(KernelContext& context) {
  const Tensor& input = context.input(0);
  const Dims input_strides = input.strides();
  Shape shape;
  Dims strides;
  const auto add_axis = [&](int64_t dim, int64_t stride) {
    if (dim == 1) return;
    shape.push_back(dim);
    strides.push_back(stride);
  };
  for (int axis = 0; axis < input.rank(); ++axis) {
    add_axis(context.output_shape(0)[axis] / input.dim(axis), 0);
    add_axis(input.dim(axis), input_strides[axis]);
  }
  Tensor tiles = context.AllocateOutput(0).Reshaped(shape);
  kernels::Copy(input.View(shape, strides), tiles, context.workspace());
}

const RegisterOps kOps{
    {.name = "ConcatV2",
     .doc = "Joins tensors along one of their axes.",
     .inputs = {{"values", kValues, kT | kList | kStrided}, {"axis", kIndexTypes}},
     .infer = InferConcat,
     .kernel = RunConcat},
    {.name = "_Append",
     .doc = "A ConcatV2 of two tensors that leaves room for the next.",
     .inputs = {{"head", kValues, kT | kStrided},
                {"tail", kValues, kT | kStrided},
                {"axis", kIndexTypes}},
     .infer = InferConcat,
     .kernel = RunAppend},
    {.name = "Pack",
     .doc = "Stacks tensors of one shape along a new axis.",
     .inputs = {{"values", kValues, kT | kList | kStrided}},
     .attrs = {&kAxis},
     .infer = InferPack,
     .kernel = RunPack},
    {.name = "Tile",
     .doc = "Repeats a tensor multiples[i] times along each axis i.",
     .inputs = {{"input", kValues, kStrided}, {"multiples", kIndexTypes}},
     .infer = InferTile,
     .kernel = RunTile},
};

}  // namespace
}  // namespace graphd::runtime
