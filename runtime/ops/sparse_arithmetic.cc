// Sums and products of sparse tensors.

#include "runtime/kernels/movement/new_tensors.h"
#include "runtime/kernels/movement/sum_rows.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/matrix_rules.h"
#include "runtime/ops/sizes.h"
#include "runtime/ops/sparse_rules.h"
#include "runtime/ops/spelled.h"

namespace graphd::runtime {
namespace {

const Attr<bool> kAdjointA{"adjoint_a", false};
const Attr<bool> kAdjointB{"adjoint_b", false};
const Attr<bool> kKeepDims{"keep_dims", false};

void InferSumRows(InferContext& context) {
  context.RequireRankAtLeast(0, 1);
  const std::optional<int64_t> count =
      MergeDims(VectorLength(context, 1), VectorLength(context, 2));
  Require(count && MergeDims(*count, VectorLength(context, 3)), kShapeMismatch,
          "the indices must be of one length, got shapes {}, {} and {}", context.shape(1),
          context.shape(2), context.shape(3));
  Shape shape = context.shape(0);
  const int64_t rows = SizeInput(context, 4, "num_segments");
  if (shape.has_rank()) shape[0] = rows;
  context.AddOutput(context.dtype(0), shape);
}

void RunSumRows(KernelContext& context) {
  const auto rows_of = [&](const Tensor& tensor, int input) {
    return kernels::RowNumbers(context.input(input), context.input(input).size(),
                               std::span(tensor.shape().dims()).first(1), kernels::BadIndex::kFail,
                               context.workspace());
  };
  const Tensor& data = context.input(0);
  Tensor sums = kernels::Zeros(data.dtype(), context.output_shape(0), context.workspace());
  kernels::SumRows(data, rows_of(data, 1), rows_of(sums, 2), context.input(3), sums,
                   context.workspace());
  context.SetOutput(0, std::move(sums));
}

std::vector<Value> ExpandMatMul(Expansion& expansion) {
  const int64_t outer = expansion.attr(kAdjointA) ? 1 : 0;
  const Value indices = EnsureShape(expansion.input(0), {kUnknownDim, 2});
  const Value dims = EnsureShape(expansion.input(2), {2});
  Value b = EnsureShape(expansion.input(3), Shape::OfRank(2));
  if (expansion.attr(kAdjointB)) b = Transpose(b, {1, 0});
  b = EnsureDim(b, 0, Take(dims, 1 - outer, 0));
  return {Apply("_SumRows", {b, Take(indices, 1 - outer, 1), Take(indices, outer, 1),
                             expansion.input(1), Take(dims, outer, 0)})};
}

void InferAdd(InferContext& context) {
  SparseInput(context);
  const Shape sparse = SpelledShape(context, 2);
  const std::optional<Shape> shape = Merge(sparse, context.shape(3));
  Require(shape.has_value(), kShapeMismatch, "the operands must have one shape, got {} and {}",
          sparse, context.shape(3));
  context.AddOutput(context.dtype(1), *shape);
}

std::vector<Value> Add(Expansion& expansion) {
  return {Apply("TensorScatterAdd", {expansion.input(3), expansion.input(0), expansion.input(1)})};
}

void InferReduce(InferContext& context) {
  SparseInput(context);
  context.AddOutput(context.dtype(1), Shape::UnknownRank());
}

std::vector<Value> ReduceSum(Expansion& expansion) {
  Builder& builder = expansion.builder();
  Shape shape = ShapeIn(expansion.input(2));
  std::vector<int64_t> is_kept(shape.rank(), 1);
  for (const int64_t axis : expansion.input(3).constant()->ToInts())
    is_kept[NormalizeAxis(axis, shape.rank())] = 0;
  std::vector<int64_t> dims;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (is_kept[axis] == 0) shape[axis] = 1;
    if (is_kept[axis] != 0 || expansion.attr(kKeepDims)) dims.push_back(shape[axis]);
  }
  const Value positions =
      builder.Constant(PositionsIn(shape, expansion.input(0) * builder.Ints(is_kept)));
  const Value sums = Apply("UnsortedSegmentSum",
                           {expansion.input(1), positions, builder.Int(shape.num_elements())});
  return {Apply("Reshape", {sums, builder.Ints(dims)})};
}

const RegisterOps kOps{
    {.name = "_SumRows",
     .doc = "Zeros, to whose row targets[i] is added weights[i] times row sources[i] of `data`.",
     .inputs = {{"data", kNumbers, kT},
                {"sources", kIndexTypes},
                {"targets", kIndexTypes},
                {"weights", kNumbers, kT},
                {"rows", kIndexTypes}},
     .traits = kWidens,
     .infer = InferSumRows,
     .kernel = RunSumRows},
    {.name = "SparseTensorDenseMatMul",
     .doc = "The product of a sparse and a dense matrix, each transposed first if asked.",
     .inputs = {{"a_indices", kIndexTypes},
                {"a_values", kNumbers, kT},
                {"a_shape", kInt64},
                {"b", kNumbers, kT}},
     .attrs = {&kAdjointA, &kAdjointB},
     .expand = ExpandMatMul},
    {.name = "SparseTensorDenseAdd",
     .doc = "The sum of a sparse and a dense tensor of one shape.",
     .inputs = {{"a_indices", kIndexTypes},
                {"a_values", kNumbers, kT},
                {"a_shape", kIndexTypes},
                {"b", kNumbers, kT}},
     .infer = InferAdd,
     .kernel = Eagerly(Add)},
    {.name = "SparseReduceSum",
     .doc = "The dense sum of a sparse tensor along some axes.",
     .inputs = {{"input_indices", kInt64},
                {"input_values", kNumbers},
                {"input_shape", kInt64},
                {"reduction_axes", kIndexTypes}},
     .attrs = {&kKeepDims},
     .infer = InferReduce,
     .kernel = Eagerly(ReduceSum)},
};

}  // namespace
}  // namespace graphd::runtime
