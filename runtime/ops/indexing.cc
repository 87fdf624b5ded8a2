#include "runtime/ops/indexing.h"

#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/gather.h"
#include "runtime/kernels/movement/scatter.h"
#include "runtime/ops/array_rules.h"

namespace graphd::runtime {

kernels::BadIndex ParseBadIndicesPolicy(std::string_view policy) {
  if (policy == "IGNORE") return kernels::BadIndex::kSkip;
  Require(policy.empty() || policy == "DEFAULT" || policy == "ERROR", kBadAttribute,
          "attribute 'bad_indices_policy' must be DEFAULT, ERROR or IGNORE, got '{}'", policy);
  return kernels::BadIndex::kFail;
}

int NormalizeBatchDims(int64_t batch_dims, const Shape& indices) {
  Require(batch_dims >= -indices.rank() && batch_dims <= indices.rank(), kBadAttribute,
          "'batch_dims' of {} is out of range for indices of shape {}", batch_dims, indices);
  return static_cast<int>(batch_dims < 0 ? batch_dims + indices.rank() : batch_dims);
}

Shape GatheredShape(const Shape& params, const Shape& indices, std::optional<int64_t> axis,
                    int64_t batch_dims) {
  if (!params.has_rank() || !indices.has_rank()) return Shape::UnknownRank();
  const int batch_rank = NormalizeBatchDims(batch_dims, indices);
  Require(batch_rank < params.rank(), kShapeMismatch,
          "'params' must have rank {} or more, got shape {}", batch_rank + 1, params);
  if (!axis) return Shape::OfRank(params.rank() - 1 + indices.rank() - batch_rank);
  const int gathered = NormalizeAxis(*axis, params.rank());
  Require(gathered >= batch_rank, kIndexOutOfRange, "axis {} is among the {} batch axes", gathered,
          batch_rank);
  std::optional<Shape> result =
      Merge(Subshape(params, 0, batch_rank), Subshape(indices, 0, batch_rank));
  Require(result.has_value(), kShapeMismatch,
          "params {} and indices {} must agree in their first {} dimensions", params, indices,
          batch_rank);
  for (int i = batch_rank; i < gathered; ++i) result->push_back(params[i]);
  for (int i = batch_rank; i < indices.rank(); ++i) result->push_back(indices[i]);
  for (int i = gathered + 1; i < params.rank(); ++i) result->push_back(params[i]);
  return *std::move(result);
}

Tensor GatherAlongAxis(const Tensor& params, const Tensor& indices, int64_t axis,
                       int64_t batch_dims, const Shape& shape,
                       const kernels::Workspace& workspace) {
  const int batch_rank = NormalizeBatchDims(batch_dims, indices.shape());
  const int gathered = NormalizeAxis(axis, params.rank());
  int64_t batches = 1;
  int64_t tables = 1;
  for (int i = 0; i < gathered; ++i) (i < batch_rank ? batches : tables) *= params.dim(i);
  const int64_t limits[] = {params.dim(gathered)};
  const kernels::RowNumbers rows(indices, indices.size(), limits, kernels::BadIndex::kFail,
                                 workspace);
  const Tensor dense = kernels::Dense(params, workspace);
  Tensor output = Tensor::Allocate(params.dtype(), shape, workspace.account());
  kernels::GatherRows(dense, rows, batches, tables, output, workspace);
  // Strings still point into `dense`.
  return output.dtype() == DType::kString ? kernels::Clone(output, workspace) : output;
}

Shape SliceUnderIds(const Shape& data, const Shape& ids) {
  if (!data.has_rank() || !ids.has_rank()) return Shape::UnknownRank();
  Require(ids.rank() <= data.rank() && Merge(ids, Subshape(data, 0, ids.rank())), kShapeMismatch,
          "the shape of 'data' must start with that of its ids, got {} and {}", data, ids);
  return Subshape(data, ids.rank(), data.rank());
}

Shape SlicesShape(const Shape& params, const Shape& indices) {
  if (!indices.has_rank()) return indices;
  Require(indices.rank() > 0, kShapeMismatch, "'indices' must have rank 1 or more, got a scalar");
  const int64_t depth = indices[indices.rank() - 1];
  if (!params.has_rank() || depth == kUnknownDim) return Shape::UnknownRank();
  Require(depth <= params.rank(), kShapeMismatch,
          "indices of {} coordinates do not fit a tensor of shape {}", depth, params);
  return Concatenate(Subshape(indices, 0, indices.rank() - 1),
                     Subshape(params, static_cast<int>(depth), params.rank()));
}

void CheckUpdates(const Shape& slices, const Shape& updates) {
  Require(Merge(slices, updates).has_value(), kShapeMismatch,
          "'updates' must have shape {} for these indices, got {}", slices, updates);
}

kernels::RowNumbers RowsOfTuples(const Shape& params, const Tensor& indices,
                                 kernels::BadIndex policy, const kernels::Workspace& workspace) {
  const int last = indices.rank() - 1;
  return {indices, Subshape(indices.shape(), 0, last).num_elements(),
          std::span(params.dims()).first(indices.dim(last)), policy, workspace};
}

kernels::RowNumbers RowsOfTuples(const Shape& params, const Tensor& indices,
                                 const KernelContext& context) {
  return RowsOfTuples(params, indices, ParseBadIndicesPolicy(context.attr(kBadIndicesPolicy)),
                      context.workspace());
}

Scatter Combining(kernels::BinaryFn fn) { return std::bind_front(kernels::ScatterCombineRows, fn); }

}  // namespace graphd::runtime
