// Linear systems that have no exact solution, or many.

#include "runtime/ops/array_rules.h"
#include "runtime/ops/matrix_rules.h"
#include "runtime/ops/spelled.h"

namespace graphd::runtime {
namespace {

const Attr<bool> kFast{"fast", true};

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
