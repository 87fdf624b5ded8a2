// Ops on vectors, grids and least squares that are spelled in other ones.

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/movement/row_numbers.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/matrix_rules.h"
#include "runtime/ops/spelled.h"

namespace graphd::runtime {
namespace {

const Attr<bool> kKeepDims{"keep_dims", false};
const Attr<bool> kFast{"fast", true};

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

void InferLeastSquares(InferContext& context) {
  const MatrixShape matrix = MatrixInput(context, 0);
  const MatrixShape rhs = MatrixInput(context, 1);
  context.ShapeOfRank(2, 0);
  const std::optional<Shape> batch = Merge(matrix.batch, rhs.batch);
  Require(batch && MergeDims(matrix.rows, rhs.rows), kShapeMismatch,
          "a matrix of shape {} takes no right-hand side of shape {}", context.shape(0),
          context.shape(1));
  context.AddOutput(context.dtype(0), Concatenate(*batch, {matrix.columns, rhs.columns}));
}

Value Product(Value a, bool transpose_a, Value b, bool transpose_b = false) {
  return Apply("BatchMatMulV2", {a, b}, {{"adj_x", transpose_a}, {"adj_y", transpose_b}});
}

Value SolveNormalEquations(Value a, Value b, Value regularizer) {
  const Shape& shape = a.shape();
  const bool tall = shape[shape.rank() - 2] >= shape[shape.rank() - 1];
  const Value gram = Product(a, tall, a, !tall);
  const Value regular =
      Apply("MatrixSetDiag", {gram, Apply("MatrixDiagPart", {gram}) + regularizer});
  return tall ? Apply("MatrixSolve", {regular, Product(a, true, b)})
              : Product(a, true, Apply("MatrixSolve", {regular, b}));
}

// Singular values that are within rounding of zero count as zero.
Value SolveByPseudoInverse(Value a, Value b, double epsilon) {
  const std::vector<Value> svd = a.builder().MultiOp("Svd", {a});
  const Value s = svd[0];
  const Value floor =
      ReduceAxes("Max", s, {-1}) * (epsilon * static_cast<double>(s.shape().dims().back()));
  const Value inverse =
      Select(Apply("LessEqual", {s, floor}), ZeroLike(s), Apply("Reciprocal", {s}));
  return Product(svd[2], false, ExpandDims(inverse, -1) * Product(svd[1], true, b));
}

std::vector<Value> SolveLeastSquares(Expansion& expansion) {
  const Value regularizer = expansion.input(2);
  Require(regularizer.constant()->scalar<double>() >= 0, kBadValue,
          "'l2_regularizer' cannot be negative");
  const Value a = CastLike(expansion.input(0), regularizer);
  const Value b = CastLike(expansion.input(1), regularizer);
  if (expansion.attr(kFast)) return {SolveNormalEquations(a, b, regularizer)};
  return {SolveByPseudoInverse(a, b,
                               expansion.input(0).dtype() == DType::kFloat64 ? 0x1p-52 : 0x1p-23)};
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
    {.name = "MatrixSolveLs",
     .doc = "The least x that minimises |matrix x - rhs|. Only the `fast` way is regularised.",
     .inputs = {{"matrix", kFloats, kT},
                {"rhs", kFloats, kT},
                {"l2_regularizer", TypeSet{DType::kFloat64}}},
     .attrs = {&kFast},
     .infer = InferLeastSquares,
     .kernel = Eagerly(SolveLeastSquares)},
};

}  // namespace
}  // namespace graphd::runtime
