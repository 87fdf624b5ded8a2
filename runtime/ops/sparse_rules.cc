#include "runtime/ops/sparse_rules.h"

#include "runtime/ops/array_rules.h"
#include "runtime/ops/indexing.h"

namespace graphd::runtime {

Shape SparseInput(const InferContext& context) {
  const Shape expected{VectorLength(context, 1), VectorLength(context, 2)};
  const std::optional<Shape> indices = Merge(context.shape(0), expected);
  Require(indices.has_value(), kShapeMismatch,
          "the indices must have shape {} for these values and this shape, got {}", expected,
          context.shape(0));
  return *indices;
}

Shape ShapeIn(Value dims) {
  const Shape shape(dims.constant()->ToInts());
  Require(std::ranges::all_of(shape, [](int64_t dim) { return dim >= 0; }), kBadSize,
          "a dimension cannot be negative");
  shape.Validate();
  return shape;
}

Tensor PositionsIn(const Shape& shape, Value indices) {
  const kernels::Workspace& workspace = indices.builder().workspace();
  const kernels::RowNumbers rows =
      RowsOfTuples(shape, *indices.constant(), kernels::BadIndex::kFail, workspace);
  return Tensor::FromBytes(DType::kInt64, {rows.size()},
                           std::as_bytes(std::span(rows.data(), rows.size())), workspace.account());
}

}  // namespace graphd::runtime
