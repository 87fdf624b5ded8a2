#pragma once

#include <optional>
#include <string>

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/movement/row_numbers.h"

// What the ops that gather and scatter share, whether they work on tensors or on variables.
namespace graphd::runtime {

inline const Attr<int64_t> kBatchDims{"batch_dims", 0};
inline const Attr<std::string> kBadIndicesPolicy{"bad_indices_policy", ""};
// TensorFlow's clients send this, and indices are always checked.
inline const Attr<bool> kValidateIndices{"validate_indices", true};

// A way for updates to enter the rows of a target, such as kernels::ScatterRows.
using Scatter = std::function<void(const Tensor& updates, const kernels::RowNumbers& rows,
                                   Tensor& target, const kernels::Workspace& workspace)>;
Scatter Combining(kernels::BinaryFn fn);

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

// The shape of the slice of `data` that each of `ids` stands for. Fails unless they lead it.
Shape SliceUnderIds(const Shape& data, const Shape& ids);

// The shape of the slices of `params` that are named by tuples along the last axis of `indices`.
Shape SlicesShape(const Shape& params, const Shape& indices);
// Fails unless the updates of a scatter can have the shape of the slices that they go to.
void CheckUpdates(const Shape& slices, const Shape& updates);
// The rows of `params` that those tuples name.
kernels::RowNumbers RowsOfTuples(const Shape& params, const Tensor& indices,
                                 kernels::BadIndex policy, const kernels::Workspace& workspace);
// The same, with the node's policy.
kernels::RowNumbers RowsOfTuples(const Shape& params, const Tensor& indices,
                                 const KernelContext& context);

}  // namespace graphd::runtime
