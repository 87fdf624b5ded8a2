// Ops that set all of a tensor, or its surroundings, to one value.

#include "runtime/graph/builder.h"
#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/views.h"
#include "runtime/ops/array_rules.h"

namespace graphd::runtime {
namespace {

const Attr<bool> kInit{"init", false};

void InferFill(InferContext& context) {
  context.ShapeOfRank(1, 0);
  context.AddOutput(context.dtype(1), SpelledShape(context, 0));
}

void RunFill(KernelContext& context) {
  kernels::Fill(context.input(1), context.AllocateOutput(0), context.workspace());
}

std::vector<Value> ExpandZerosLike(Expansion& expansion) {
  const Value x = expansion.input(0);
  return {expansion.builder().Op("_FillLike", {x, ZeroLike(x)})};
}

std::vector<Value> ExpandOnesLike(Expansion& expansion) {
  const Value x = expansion.input(0);
  return {expansion.builder().Op("_FillLike", {x, ScalarLike(x, 1)})};
}

void InferPad(InferContext& context) {
  context.ShapeOfRank(2, 0);
  Shape shape = ShapeWithPairPerAxis(context, 0, 1);
  const std::optional<Dims> paddings = context.ints(1);
  if (!paddings) return context.AddOutput(context.dtype(0), RankOnly(shape));
  for (int i = 0; i < std::ssize(*paddings); ++i) {
    const int64_t padding = (*paddings)[i];
    Require(padding >= 0, kBadSize, "a padding cannot be negative, got {}", padding);
    shape[i / 2] = AddDims(shape[i / 2], padding);
  }
  context.AddOutput(context.dtype(0), std::move(shape));
}

// Peels the borders off one axis after another, so that each element is written once.
void RunPad(KernelContext& context) {
  const Tensor& input = context.input(0);
  if (input.shape() == context.output_shape(0)) return context.SetOutput(0, input);
  const Dims paddings = context.input(1).ToInts();
  Tensor interior = context.AllocateOutput(0);
  for (int axis = 0; axis < input.rank(); ++axis) {
    const auto fill_border = [&](int64_t begin, int64_t size) {
      if (size == 0) return;
      Tensor border = kernels::Narrowed(interior, axis, begin, size);
      kernels::Fill(context.input(2), border, context.workspace());
    };
    const int64_t before = paddings[2 * axis];
    fill_border(0, before);
    fill_border(before + input.dim(axis), paddings[2 * axis + 1]);
    interior = kernels::Narrowed(interior, axis, before, input.dim(axis));
  }
  kernels::Copy(input, interior, context.workspace());
}

std::vector<Value> ExpandPad(Expansion& expansion) {
  const Value input = expansion.input(0);
  return {expansion.builder().Op("PadV2", {input, expansion.input(1), ZeroLike(input)})};
}

std::vector<Value> ExpandEmpty(Expansion& expansion) {
  Builder& builder = expansion.builder();
  const DType dtype = expansion.attr(kDTypeAttr);
  Require(kValues.contains(dtype), kBadAttribute, "attribute 'dtype' cannot be {}", dtype);
  return {builder.Op(
      "Fill", {expansion.input(0), builder.Constant(Tensor::Zeros(dtype, {}, builder.account()))})};
}

const RegisterOps kOps{
    {.name = "Fill",
     .doc = "A tensor of shape `dims` whose elements are all `value`.",
     .inputs = {{"dims", kIndexTypes}, {"value", kValues}},
     .infer = InferFill,
     .kernel = RunFill},
    {.name = "_FillLike",
     .doc = "A tensor like `x` whose elements are all the scalar `value`.",
     .inputs = {{"x", kValues, kT | kShapeOnly}, {"value", kValues, kT}},
     .infer = LikeFirstInput,
     .kernel = RunFill},
    {.name = "ZerosLike",
     .doc = "Zeros, or empty strings, of the input's type and shape.",
     .inputs = {{"x", kValues}},
     .expand = ExpandZerosLike},
    {.name = "OnesLike",
     .doc = "Ones of the input's type and shape.",
     .inputs = {{"x", kNumbers | kBools}},
     .expand = ExpandOnesLike},
    {.name = "PadV2",
     .doc = "Adds paddings[i] = (before, after) copies of a value to each axis i.",
     .inputs = {{"input", kValues, kT | kStrided},
                {"paddings", kIndexTypes},
                {"constant_values", kValues, kT}},
     .infer = InferPad,
     .kernel = RunPad},
    {.name = "Pad",
     .doc = "Adds paddings[i] = (before, after) zeros to each axis i.",
     .inputs = {{"input", kValues}, {"paddings", kIndexTypes}},
     .expand = ExpandPad},
    {.name = "Empty",
     .doc = "Zeros, whatever `init` says: stale memory is never shown.",
     .inputs = {{"shape", kIndexTypes}},
     .attrs = {&kDTypeAttr, &kInit},
     .expand = ExpandEmpty},
};

}  // namespace
}  // namespace graphd::runtime
