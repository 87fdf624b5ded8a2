#pragma once

#include <optional>
#include <string>

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/movement/row_numbers.h"

// What the ops that gather and scatter share, whether they work on tensors or on variables.
namespace graphd::runtime {

inline const Attr<int64_t> kBatchDims{"batch_dims", 0};
inline const Attr<std::string> kBadIndicesPolicy{"bad_indices_policy", ""};

// Fails unless it is "", "DEFAULT", "ERROR" or "IGNORE".
kernels::BadIndex ParseBadIndicesPolicy(std::string_view policy);

// The shape of a gather along `axis`, which may be unknown. Fails if the operands do not fit.
Shape GatheredShape(const Shape& params, const Shape& indices, std::optional<int64_t> axis,
                    int64_t batch_dims);
// The gather itself, given that shape. It shares nothing with `params`.
Tensor GatherAlongAxis(const Tensor& params, const Tensor& indices, int64_t axis,
                       int64_t batch_dims, const Shape& shape, const kernels::Workspace& workspace);
// Counts a negative `batch_dims` from the rank of the indices.
int NormalizeBatchDims(int64_t batch_dims, const Shape& indices);

// The shape of the slices of `params` that are named by tuples along the last axis of `indices`.
Shape SlicesShape(const Shape& params, const Shape& indices);
// Fails unless the updates of a scatter can have the shape of the slices that they go to.
void CheckUpdates(const Shape& slices, const Shape& updates);
// The rows of `params` that those tuples name.
kernels::RowNumbers RowsOfTuples(const Shape& params, const Tensor& indices,
                                 const KernelContext& context);

}  // namespace graphd::runtime
