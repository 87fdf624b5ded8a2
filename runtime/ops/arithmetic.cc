// Element-wise ops on two or more tensors of numbers.

#include <string>

#include "runtime/graph/idioms.h"
#include "runtime/kernels/elementwise/formula.h"
#include "runtime/kernels/elementwise/map.h"
#include "runtime/ops/elementwise.h"

namespace graphd::runtime {
namespace {

using enum kernels::BinaryFn;

const Attr<std::string> kDataFormat{"data_format", "NHWC"};
const Attr<Shape> kSumShape{"shape"};

void InferAddN(InferContext& context) {
  Require(context.num_inputs() > 0, kBadRequest, "expected at least 1 input, got 0");
  Shape shape = context.shape(0);
  for (int i = 1; i < context.num_inputs(); ++i) {
    const std::optional<Shape> merged = Merge(shape, context.shape(i));
    Require(merged.has_value(), kShapeMismatch, "input {} must have shape {}, got {}", i, shape,
            context.shape(i));
    shape = *merged;
  }
  context.AddOutput(context.dtype(0), shape);
}

void AddN(KernelContext& context) {
  if (context.num_inputs() == 1) return context.SetOutput(0, context.TakeInput(0));
  const int count = context.num_inputs();
  const DType dtype = context.input(0).dtype();
  const kernels::MapLoop add = FindLoop(kAdd, dtype);
  if (count == 2) return MapInputs(context, add);
  std::vector<kernels::Formula::Step> steps = {{add, dtype, {0, 1}}};
  for (int i = 2; i < count; ++i) steps.push_back({add, dtype, {count + i - 2, i}});
  kernels::Formula(count, {}, std::move(steps))
      .Apply(context.inputs(), context.AllocateOutput(0), context.workspace());
}

// A formula would broadcast, so the shapes must be known to agree.
kernels::MapLoop AddNLoop(const Node& node) {
  const bool is_addition = node.inputs.size() == 2 && node.inputs[0].type().shape.is_known() &&
                           node.inputs[1].type().shape.is_known();
  return is_addition ? FindLoop(kAdd, node.InputType(0)) : kernels::MapLoop();
}

int ChannelAxis(std::string_view data_format, int rank) {
  Require(data_format == "NHWC" || data_format == "NCHW", kBadAttribute,
          "data_format must be NHWC or NCHW, got '{}'", data_format);
  return data_format == "NHWC" ? rank - 1 : 1;
}

void InferBiasAdd(InferContext& context) {
  context.RequireRankAtLeast(0, 2);
  const int64_t channels = context.ShapeOfRank(1, 1)[0];
  Shape shape = context.shape(0);
  const int axis = ChannelAxis(context.attr(kDataFormat), shape.rank());
  if (shape.has_rank() && channels != kUnknownDim) {
    Require(shape[axis] == kUnknownDim || shape[axis] == channels, kShapeMismatch,
            "expected a bias for each of the {} channels of shape {}, got {}", shape[axis], shape,
            channels);
    shape[axis] = channels;
  }
  context.AddOutput(context.dtype(0), shape);
}

void BiasAdd(KernelContext& context) {
  const Tensor& value = context.input(0);
  Dims bias_dims(value.rank() - ChannelAxis(context.attr(kDataFormat), value.rank()), 1);
  bias_dims.front() = context.input(1).size();
  const Tensor bias = context.input(1).Reshaped(Shape(bias_dims));
  const kernels::MapLoop loop = FindLoop(kAdd, value.dtype());
  kernels::Map(loop, {&value, &bias}, context.AllocateOutput(0), context.workspace());
}

// Likewise for the channels.
kernels::MapLoop BiasAddLoop(const Node& node) {
  const Shape& value = node.inputs[0].type().shape;
  const Shape& bias = node.inputs[1].type().shape;
  const bool is_addition = node.attr(kDataFormat) == "NHWC" && value.has_rank() &&
                           bias.is_known() && value.dims().back() == bias[0];
  return is_addition ? FindLoop(kAdd, node.InputType(0)) : kernels::MapLoop();
}

std::vector<Value> ExpandClipByValue(Expansion& expansion) {
  Builder& builder = expansion.builder();
  const Value capped = builder.Op("Minimum", {expansion.input(0), expansion.input(2)});
  return {builder.Op("Maximum", {capped, expansion.input(1)})};
}

std::vector<Value> ExpandAdd(Expansion& expansion) {
  const Value x = expansion.input(0);
  return {expansion.builder().Op(x.dtype() == DType::kString ? "_AddStrings" : "AddV2",
                                 {x, expansion.input(1)})};
}

std::vector<Value> ExpandAccumulate(Expansion& expansion) {
  return {
      EnsureShape(expansion.builder().Op("AddN", InputsOf(expansion)), expansion.attr(kSumShape))};
}

const RegisterOps kOps{
    BinaryOp("AddV2", "x + y.", kNumbers, kAdd, kWidensFloats),
    {.name = "Add",
     .doc = "The same as AddV2, but it also joins strings.",
     .inputs = {{"x", kNumbers | kStrings, kT}, {"y", kNumbers | kStrings, kT}},
     .expand = ExpandAdd},
    BinaryOp("Sub", "x - y.", kNumbers, kSub, kWidensFloats),
    BinaryOp("Mul", "x * y.", kNumbers, kMul, kWidensFloats),
    BinaryOp("RealDiv", "x / y, for floats.", kFloats, kDiv),
    BinaryOp("Div", "x / y; a quotient of integers is cut toward zero.", kNumbers, kDiv),
    BinaryOp("DivNoNan", "x / y, or 0 where y is 0.", kFloats, kDivNoNan),
    BinaryOp("FloorDiv", "x / y, rounded down.", kNumbers, kFloorDiv),
    BinaryOp("TruncateDiv", "x / y, cut toward zero.", kNumbers, kTruncateDiv),
    BinaryOp("FloorMod", "The remainder of FloorDiv, which has y's sign.", kNumbers, kFloorMod),
    BinaryOp("TruncateMod", "The remainder of TruncateDiv, which has x's sign.", kNumbers,
             kTruncateMod),
    BinaryOp("Mod", "The same as TruncateMod.", kNumbers, kTruncateMod),
    BinaryOp("Pow", "x to the power of y; an integer y must not be negative.", kNumbers, kPow),
    BinaryOp("Maximum", "The larger of x and y, or NaN if either is.", kNumbers, kMaximum,
             kWidensFloats),
    BinaryOp("Minimum", "The smaller of x and y, or NaN if either is.", kNumbers, kMinimum,
             kWidensFloats),
    BinaryOp("SquaredDifference", "(x - y) * (x - y).", kNumbers, kSquaredDifference),
    BinaryOp("Atan2", "The arc tangent of x / y, in the quadrant of the point (y, x).", kFloats,
             kAtan2),
    {.name = "AddN",
     .doc = "The sum of tensors of one shape.",
     .inputs = {{"inputs", kNumbers, kT | kList | kOverwrite}},
     .traits = kWidens,
     .infer = InferAddN,
     .kernel = AddN,
     .loop = AddNLoop},
    {.name = "BiasAdd",
     .doc = "Adds a vector along the channel axis: the last for NHWC, the second for NCHW.",
     .inputs = {{"value", kNumbers, kElementwise}, {"bias", kNumbers, kT}},
     .attrs = {&kDataFormat},
     .traits = kWidens,
     .infer = InferBiasAdd,
     .kernel = BiasAdd,
     .loop = BiasAddLoop},
    {.name = "ClipByValue",
     .doc = "Holds each element between two bounds.",
     .inputs = {{"t", kNumbers, kT},
                {"clip_value_min", kNumbers, kT},
                {"clip_value_max", kNumbers, kT}},
     .expand = ExpandClipByValue},
    {.name = "AccumulateNV2",
     .doc = "AddN of tensors of the given shape.",
     .inputs = {{"inputs", kNumbers, kT | kList}},
     .attrs = {&kSumShape},
     .expand = ExpandAccumulate},
};

}  // namespace
}  // namespace graphd::runtime
