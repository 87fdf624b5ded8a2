// Ops whose results are shapes and sizes.

#include "runtime/graph/builder.h"
#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/pacer.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/sizes.h"

namespace graphd::runtime {
namespace {

const Attr<DType> kOutType{"out_type", DType::kInt32};

void InferShape(InferContext& context) {
  const Shape& shape = context.shape(0);
  context.AddOutput(TypeAttr(context, kOutType, kIndexTypes),
                    {shape.has_rank() ? shape.rank() : kUnknownDim});
}

void RunShape(KernelContext& context) { OutputInts(context, 0, context.input(0).shape().dims()); }

void InferSize(InferContext& context) {
  context.AddOutput(TypeAttr(context, kOutType, kIndexTypes), {});
}

void RunSize(KernelContext& context) { OutputInts(context, 0, Dims{context.input(0).size()}); }

// Spelled so, it is a constant wherever the rank is known, even if no dimension is.
std::vector<Value> ExpandRank(Expansion& expansion) {
  Builder& builder = expansion.builder();
  const Value shape = builder.Op("Shape", {expansion.input(0)}, {{"out_type", DType::kInt64}});
  return {builder.Op("Size", {shape})};
}

void InferBroadcastArgs(InferContext& context) {
  const Shape shape = Broadcast(SpelledShape(context, 0), SpelledShape(context, 1));
  context.AddOutput(context.dtype(0), {shape.has_rank() ? shape.rank() : kUnknownDim});
}

void RunBroadcastArgs(KernelContext& context) {
  const Shape shape = Broadcast(Shape(context.input(0).ToInts()), Shape(context.input(1).ToInts()));
  OutputInts(context, 0, shape.dims());
}

std::vector<Value> ExpandShapeN(Expansion& expansion) {
  std::vector<Value> shapes;
  for (int i = 0; i < expansion.num_inputs(); ++i) {
    shapes.push_back(expansion.builder().Op("Shape", {expansion.input(i)},
                                            {{"out_type", expansion.attr(kOutType)}}));
  }
  return shapes;
}

// The axes of the broadcast shape on which `own` has size 1. Equal shapes have none.
Dims RepeatedAxes(const Shape& own, const Shape& other) {
  if (own == other) return {};
  const int rank = Broadcast(own, other).rank();
  const int missing = rank - own.rank();
  Dims axes;
  for (int axis = 0; axis < rank; ++axis) {
    if (axis < missing || own[axis - missing] == 1) axes.push_back(axis);
  }
  return axes;
}

void InferRepeatedAxes(InferContext& context) {
  const Shape own = SpelledShape(context, 0);
  const Shape other = SpelledShape(context, 1);
  const bool known = own.is_known() && other.is_known();
  context.AddOutput(context.dtype(0), {known ? std::ssize(RepeatedAxes(own, other)) : kUnknownDim});
}

void RunRepeatedAxes(KernelContext& context) {
  OutputInts(context, 0,
             RepeatedAxes(Shape(context.input(0).ToInts()), Shape(context.input(1).ToInts())));
}

std::vector<Value> ExpandGradientArgs(Expansion& expansion) {
  Builder& builder = expansion.builder();
  return {builder.Op("_RepeatedAxes", {expansion.input(0), expansion.input(1)}),
          builder.Op("_RepeatedAxes", {expansion.input(1), expansion.input(0)})};
}

void InferConcatOffset(InferContext& context) {
  Require(context.num_inputs() > 1, kBadRequest, "expected at least one shape");
  context.ShapeOfRank(0, 0);
  for (int i = 1; i < context.num_inputs(); ++i) {
    const int64_t rank = VectorLength(context, i);
    Require(rank <= kMaxRank, kBadSize, "rank {} is past the limit of {}", rank, kMaxRank);
    context.AddOutput(context.dtype(i), {rank});
  }
}

void RunConcatOffset(KernelContext& context) {
  const Shape first(context.input(1).ToInts());
  const int axis = NormalizeAxis(context.input(0).ToInts()[0], first.rank());
  Shape pattern = first;
  pattern[axis] = kUnknownDim;
  Dims offset(first.rank(), 0);
  for (int i = 1; i < context.num_inputs(); ++i) {
    const Shape shape(context.input(i).ToInts());
    Require(pattern.Admits(shape) && shape[axis] >= 0, kShapeMismatch,
            "shapes {} and {} cannot be joined along axis {}", first, shape, axis);
    OutputInts(context, i - 1, offset);
    offset[axis] = AddDims(offset[axis], shape[axis]);
  }
}

void RunInvertPermutation(KernelContext& context) {
  Dispatch<int32_t, int64_t>(context.input(0).dtype(), [&]<class T>(T) {
    const std::span inverse(context.AllocateOutput(0).mutable_data<T>(), context.input(0).size());
    kernels::ForEachStretch(
        std::ssize(inverse), context.workspace(),
        [&](int64_t begin, int64_t end) { std::fill_n(&inverse[begin], end - begin, -1); });
    kernels::Pacer pacer(context.workspace());
    const std::span<const T> targets = context.input(0).values<T>();
    for (size_t i = 0; i < targets.size(); ++i, pacer.Step()) {
      const auto target = static_cast<size_t>(targets[i]);
      if (target >= inverse.size()) [[unlikely]] {
        Fail(kIndexOutOfRange, "{} is not between 0 and {}", targets[i], inverse.size());
      }
      if (inverse[target] >= 0) [[unlikely]] {
        Fail(kBadValue, "{} is duplicated in the input", targets[i]);
      }
      inverse[target] = static_cast<T>(i);
    }
  });
}

const RegisterOps kOps{
    {.name = "Shape",
     .doc = "The dimensions of a tensor, as a vector.",
     .inputs = {{"input", kValues, kShapeOnly}},
     .attrs = {&kOutType},
     .infer = InferShape,
     .kernel = RunShape},
    {.name = "Size",
     .doc = "The number of elements of a tensor.",
     .inputs = {{"input", kValues, kShapeOnly}},
     .attrs = {&kOutType},
     .infer = InferSize,
     .kernel = RunSize},
    {.name = "Rank",
     .doc = "The number of axes of a tensor.",
     .inputs = {{"input", kValues, kShapeOnly}},
     .expand = ExpandRank},
    {.name = "BroadcastArgs",
     .doc = "The shape that two shapes broadcast to.",
     .inputs = {{"s0", kIndexTypes, kT}, {"s1", kIndexTypes, kT}},
     .infer = InferBroadcastArgs,
     .kernel = RunBroadcastArgs},
    {.name = "ShapeN",
     .doc = "The Shape of each input.",
     .inputs = {{"input", kValues, kList | kShapeOnly}},
     .outputs = {"output..."},
     .attrs = {&kOutType},
     .expand = ExpandShapeN},
    {.name = "BroadcastGradientArgs",
     .doc = "For each of two shapes, the axes along which broadcasting repeats it.",
     .inputs = {{"s0", kIndexTypes, kT}, {"s1", kIndexTypes, kT}},
     .outputs = {"r0", "r1"},
     .expand = ExpandGradientArgs},
    {.name = "_RepeatedAxes",
     .doc = "The first output of BroadcastGradientArgs.",
     .inputs = {{"s0", kIndexTypes, kT}, {"s1", kIndexTypes, kT}},
     .infer = InferRepeatedAxes,
     .kernel = RunRepeatedAxes},
    {.name = "ConcatOffset",
     .doc = "Where tensors of the given shapes begin once they are joined along an axis.",
     .inputs = {{"concat_dim", kIndexTypes}, {"shape", kIndexTypes, kT | kList}},
     .outputs = {"offset..."},
     .infer = InferConcatOffset,
     .kernel = RunConcatOffset},
    {.name = "InvertPermutation",
     .doc = "The y for which y[x[i]] = i.",
     .inputs = {{"x", kIndexTypes}},
     .infer = [](InferContext& rule) { rule.AddOutput(rule.dtype(0), {VectorLength(rule, 0)}); },
     .kernel = RunInvertPermutation},
};

}  // namespace
}  // namespace graphd::runtime
