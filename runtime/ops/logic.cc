// Element-wise ops that make bools, combine them or bits, and choose by them.

#include "runtime/graph/idioms.h"
#include "runtime/ops/elementwise.h"

namespace graphd::runtime {
namespace {

using kernels::BinaryFn;
using kernels::Comparison;
using kernels::UnaryFn;

const Attr<bool> kIncompatibleShapeError{"incompatible_shape_error", true};

OpDef ClassifyOp(std::string_view name, std::string_view doc, UnaryFn fn) {
  OpDef op = UnaryOp(name, doc, kFloats, fn);
  op.infer = [](InferContext& context) { context.AddOutput(DType::kBool, context.shape(0)); };
  return op;
}

OpDef ComparisonOp(std::string_view name, std::string_view doc, Comparison comparison,
                   TypeSet types = kNumbers) {
  return {.name = name,
          .doc = doc,
          .inputs = {{"x", types, kElementwise}, {"y", types, kElementwise}},
          .traits = kWidensFloats,
          .infer = [](InferContext& rule) { rule.AddOutput(DType::kBool, BroadcastShape(rule)); },
          .kernel = ApplyLoop,
          .loop = [=](const Node& node) { return FindLoop(comparison, node.InputType(0)); }};
}

bool Broadcasts(const Shape& a, const Shape& b) {
  for (int i = a.rank() - 1, j = b.rank() - 1; i >= 0 && j >= 0; --i, --j) {
    if (a[i] != b[j] && a[i] != 1 && b[j] != 1) return false;
  }
  return true;
}

// Where that is not an error, tensors that do not broadcast are unequal as a whole.
Shape EqualityShape(const InferContext& context) {
  if (context.attr(kIncompatibleShapeError)) return BroadcastShape(context);
  if (!context.shape(0).is_known() || !context.shape(1).is_known()) return Shape::UnknownRank();
  return Broadcasts(context.shape(0), context.shape(1)) ? BroadcastShape(context) : Shape();
}

OpDef EqualityOp(std::string_view name, std::string_view doc, Comparison comparison) {
  OpDef op = ComparisonOp(name, doc, comparison, kValues);
  op.attrs = {&kIncompatibleShapeError};
  op.infer = [](InferContext& context) { context.AddOutput(DType::kBool, EqualityShape(context)); };
  op.scalar_loop = op.loop;
  op.loop = [loop = op.loop](const Node& node) {
    return node.attr(kIncompatibleShapeError) ? loop(node) : kernels::MapLoop();
  };
  op.kernel = [comparison](KernelContext& context) {
    if (Broadcasts(context.input(0).shape(), context.input(1).shape())) {
      return MapInputs(context, FindLoop(comparison, context.input(0).dtype()));
    }
    *context.AllocateOutput(0).mutable_data<bool>() = comparison == Comparison::kNotEqual;
  };
  return op;
}

void InferSelect(InferContext& context) {
  context.AddOutput(context.dtype(1), Broadcast(BroadcastShape(context), context.shape(2)));
}

void InferCondition(InferContext& context) {
  const Shape& condition = context.shape(0);
  const std::optional<Shape> values = Merge(context.shape(1), context.shape(2));
  Require(values.has_value(), kShapeMismatch, "'t' and 'e' must have the same shape, got {} and {}",
          context.shape(1), context.shape(2));
  if (condition == Shape()) return LikeFirstInput(context);
  if (!condition.has_rank() || !values->has_rank())
    return context.AddOutput(DType::kBool, Shape::UnknownRank());
  const bool picks_rows = condition.rank() == 1 && values->rank() > 1;
  std::optional<Shape> aligned = Merge(condition, picks_rows ? Shape{(*values)[0]} : *values);
  Require(aligned.has_value(), kShapeMismatch,
          "a condition of shape {} fits neither the values of shape {} nor their rows", condition,
          *values);
  while (aligned->rank() < values->rank()) aligned->push_back(1);
  context.AddOutput(DType::kBool, *aligned);
}

std::vector<Value> ExpandSelect(Expansion& expansion) {
  std::vector<Value> inputs = InputsOf(expansion);
  const Shape& shape = inputs[1].shape();
  if (!shape.is_known() || inputs[0].shape() != shape || inputs[2].shape() != shape) {
    inputs[0] = Apply("_AlignCondition", inputs);
  }
  return {Apply("SelectV2", inputs)};
}

const RegisterOps kOps{
    ClassifyOp("IsNan", "Whether x is NaN.", UnaryFn::kIsNan),
    ClassifyOp("IsInf", "Whether x is infinite.", UnaryFn::kIsInf),
    ClassifyOp("IsFinite", "Whether x is neither infinite nor NaN.", UnaryFn::kIsFinite),
    EqualityOp("Equal", "x == y.", Comparison::kEqual),
    EqualityOp("NotEqual", "x != y.", Comparison::kNotEqual),
    ComparisonOp("Less", "x < y.", Comparison::kLess),
    ComparisonOp("LessEqual", "x <= y.", Comparison::kLessEqual),
    ComparisonOp("Greater", "x > y.", Comparison::kGreater),
    ComparisonOp("GreaterEqual", "x >= y.", Comparison::kGreaterEqual),
    UnaryOp("LogicalNot", "Not x.", kBools, UnaryFn::kNot, /*traits=*/0),
    BinaryOp("LogicalAnd", "x and y.", kBools, BinaryFn::kAnd, /*traits=*/0),
    BinaryOp("LogicalOr", "x or y.", kBools, BinaryFn::kOr, /*traits=*/0),
    BinaryOp("BitwiseAnd", "x & y.", kIntegers, BinaryFn::kAnd, /*traits=*/0),
    BinaryOp("BitwiseOr", "x | y.", kIntegers, BinaryFn::kOr, /*traits=*/0),
    BinaryOp("BitwiseXor", "x ^ y.", kIntegers, BinaryFn::kXor, /*traits=*/0),
    {.name = "SelectV2",
     .doc = "t where the condition holds, and otherwise e. All three broadcast.",
     .inputs = {{"condition", kBools, kStrided},
                {"t", kValues, kElementwise},
                {"e", kValues, kElementwise}},
     .infer = InferSelect,
     .kernel = ApplyLoop,
     .loop = [](const Node& node) { return kernels::FindSelectLoop(node.InputType(1)); }},
    {.name = "Select",
     .doc = "SelectV2 of values of one shape. The condition has that too, or picks rows or all.",
     .inputs = {{"condition", kBools}, {"t", kValues, kT}, {"e", kValues, kT}},
     .expand = ExpandSelect},
    {.name = "_AlignCondition",
     .doc = "The condition of a Select, shaped so that it broadcasts.",
     .inputs = {{"condition", kBools}, {"t", kValues, kShapeOnly}, {"e", kValues, kShapeOnly}},
     .infer = InferCondition,
     .kernel =
         [](KernelContext& context) {
           context.SetOutput(0, context.input(0).Reshaped(context.output_shape(0)));
         }},
};

}  // namespace
}  // namespace graphd::runtime
