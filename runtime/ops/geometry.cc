// Ops on vectors and grids that are spelled in other ones.

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/movement/row_numbers.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/spelled.h"

namespace graphd::runtime {
namespace {

const Attr<bool> kKeepDims{"keep_dims", false};

std::vector<Value> Unpack(Value value, int64_t count, int64_t axis) {
  return value.builder().MultiOp("Unpack", {value}, {{"num", count}, {"axis", axis}});
}

Value Cross(Value a, Value b) {
  // Packing them checks that their shapes agree.
  const std::vector<Value> operands = Unpack(Apply("Pack", {a, b}), 2, 0);
  const std::vector<Value> x = Unpack(operands[0], 3, -1);
  const std::vector<Value> y = Unpack(operands[1], 3, -1);
  const auto minor = [&](int i, int j) { return x[i] * y[j] - x[j] * y[i]; };
  return Apply("Pack", {minor(1, 2), minor(2, 0), minor(0, 1)}, {{"axis", int64_t{-1}}});
}

std::vector<Value> ExpandEuclideanNorm(Expansion& expansion) {
  const Value given = expansion.input(0);
  const Value x = WidenFloat(given);
  Value sum = Apply("Sum", {x * x, expansion.input(1)}, {{"keep_dims", expansion.attr(kKeepDims)}});
  if (kIntegers.contains(x.dtype())) sum = expansion.builder().Cast(sum, DType::kFloat64);
  return {CastLike(Apply("Sqrt", {sum}), given)};
}

std::vector<Value> ExpandLinSpace(Expansion& expansion) {
  Builder& builder = expansion.builder();
  const Value start = EnsureShape(expansion.input(0), {});
  const Value stop = EnsureShape(expansion.input(1), {});
  const Value gaps = builder.Cast(expansion.input(2), DType::kInt64) - 1;
  const Value front =
      start + (stop - start) / CastLike(gaps, start) * CastLike(Positions(gaps), start);
  const Value last = Select(builder.Cast(gaps, DType::kBool), stop, start);
  return {Concat({front, ExpandDims(last, 0)}, 0)};
}

void InferUnravel(InferContext& context) {
  Require(context.shape(0).rank() <= 1, kShapeMismatch,
          "'indices' must be a scalar or a vector, got shape {}", context.shape(0));
  context.AddOutput(context.dtype(0), Concatenate({VectorLength(context, 1)}, context.shape(0)));
}

std::vector<Value> Unravel(Expansion& expansion) {
  const Tensor& indices = *expansion.input(0).constant();
  const Shape shape(expansion.input(1).constant()->ToInts());
  Require(shape.is_known(), kBadSize, "a dimension cannot be negative");
  const int64_t limits[] = {shape.num_elements()};
  const kernels::RowNumbers checked(indices, indices.size(), limits, kernels::BadIndex::kFail,
                                    expansion.builder().workspace());
  Builder& builder = expansion.builder();
  const auto column = [&](Value vector) {
    return AlongAxis(builder.Cast(vector, DType::kInt64), 0, indices.rank() + 1);
  };
  const Dims strides = DenseStrides(shape);
  const Value steps = Apply("Div", {builder.Cast(expansion.input(0), DType::kInt64),
                                    column(builder.Ints({strides.begin(), strides.end()}))});
  return {Apply("Mod", {steps, column(expansion.input(1))})};
}

const RegisterOps kOps{
    SpelledOp("Cross", "The cross products of the vectors of 3 along the last axis.", Cross,
              kNumbers, {"a", "b"}),
    {.name = "EuclideanNorm",
     .doc = "The root of the sum of squares along some axes.",
     .inputs = {{"input", kNumbers}, {"reduction_indices", kIndexTypes}},
     .attrs = {&kKeepDims},
     .expand = ExpandEuclideanNorm},
    {.name = "LinSpace",
     .doc = "`num` evenly spaced numbers from `start` to `stop`, both included.",
     .inputs = {{"start", kFloats, kT}, {"stop", kFloats, kT}, {"num", kIndexTypes}},
     .expand = ExpandLinSpace},
    {.name = "UnravelIndex",
     .doc = "The coordinates of flat indices into shape `dims`, a row for each axis.",
     .inputs = {{"indices", kIndexTypes, kT}, {"dims", kIndexTypes, kT}},
     .infer = InferUnravel,
     .kernel = Eagerly(Unravel)},
};

}  // namespace
}  // namespace graphd::runtime
