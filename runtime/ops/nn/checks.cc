#include "runtime/ops/nn/checks.h"

#include "runtime/graph/kernel_context.h"

namespace graphd::runtime {
namespace {

const Attr<bool> kLastAxis{"last_axis"};

// The part of a shape that is compared.
Shape Compared(const Shape& shape, bool last_axis) {
  if (!last_axis) return shape;
  return {shape.rank() > 0 ? shape.dims().back() : kUnknownDim};
}

Value Checked(Value value, Value like, bool last_axis) {
  const Shape expected = Compared(like.shape(), last_axis);
  if (expected.is_known() && Compared(value.shape(), last_axis) == expected) return value;
  return value.builder().Op("_ShapedLike", {value, like}, {{"last_axis", last_axis}});
}

void InferShapedLike(InferContext& context) {
  const bool last_axis = context.attr(kLastAxis);
  const Shape given = Compared(context.shape(0), last_axis);
  const Shape expected = Compared(context.shape(1), last_axis);
  Require(Merge(given, expected).has_value(), kShapeMismatch,
          "the inputs must have the same {}, got {} and {}", last_axis ? "channels" : "shape",
          given, expected);
  LikeFirstInput(context);
}

const RegisterOps kOps{
    {.name = "_ShapedLike",
     .doc = "The input itself, which must have the shape of `like`, or just its last axis.",
     .inputs = {{"input", kValues, kStrided}, {"like", kValues, kShapeOnly}},
     .attrs = {&kLastAxis},
     .infer = InferShapedLike,
     .kernel = [](KernelContext& context) { context.SetOutput(0, context.TakeInput(0)); }},
};

}  // namespace

Value OfRank(Value value, int rank) {
  if (value.shape().has_rank() && value.shape().rank() == rank) return value;
  return value.builder().Op("EnsureShape", {value}, {{"shape", Shape::OfRank(rank)}});
}

Value ShapedLike(Value value, Value like) { return Checked(value, like, false); }
Value WithChannelsOf(Value value, Value image) { return Checked(value, image, true); }

void RequireInputShape(const InferContext& context, int input, std::string_view name,
                       const Shape& expected) {
  Require(Merge(context.shape(input), expected).has_value(), kShapeMismatch,
          "input '{}' must have shape {}, got {}", name, expected, context.shape(input));
}

}  // namespace graphd::runtime
