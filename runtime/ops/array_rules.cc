#include "runtime/ops/array_rules.h"

namespace graphd::runtime {

int64_t VectorLength(const InferContext& context, int input) {
  return context.ShapeOfRank(input, 1)[0];
}

Shape SpelledShape(InferContext& context, int input) {
  const int64_t rank = VectorLength(context, input);
  std::optional<Dims> dims = context.ints(input);
  if (!dims) return rank == kUnknownDim ? Shape::UnknownRank() : Shape::OfRank(rank);
  for (const int64_t dim : *dims) {
    Require(dim >= 0, kBadSize, "a dimension cannot be negative, got {}", dim);
  }
  Shape shape(*std::move(dims));
  shape.Validate();
  return shape;
}

Shape ShapeWithEntryPerAxis(const InferContext& context, int input, int per_axis) {
  const Shape& shape = context.shape(input);
  const int64_t entries = VectorLength(context, per_axis);
  if (entries == kUnknownDim) return shape;
  if (!shape.has_rank()) return Shape::OfRank(entries);
  Require(entries == shape.rank(), kShapeMismatch,
          "expected an entry for each axis of shape {}, got {}", shape, entries);
  return shape;
}

Shape ShapeWithPairPerAxis(const InferContext& context, int input, int paddings) {
  const Shape table = context.ShapeOfRank(paddings, 2);
  std::optional<Shape> shape = context.shape(input);
  if (table[0] != kUnknownDim) shape = Merge(*shape, Shape::OfRank(table[0]));
  Require(shape && (table[1] == 2 || table[1] == kUnknownDim), kShapeMismatch,
          "'paddings' must have a pair for each axis of shape {}, got shape {}",
          context.shape(input), table);
  return *std::move(shape);
}

Shape RankOnly(const Shape& shape) {
  return shape.has_rank() ? Shape::OfRank(shape.rank()) : shape;
}

Shape Subshape(const Shape& shape, int begin, int end) {
  return Shape(Dims(shape.begin() + begin, shape.begin() + end));
}

Shape Concatenate(const Shape& front, const Shape& back) {
  if (!front.has_rank() || !back.has_rank()) return Shape::UnknownRank();
  Shape joined = front;
  for (const int64_t dim : back) joined.push_back(dim);
  return joined;
}

Shape WithAxis(const Shape& shape, int64_t axis, int64_t dim) {
  if (!shape.has_rank()) return shape;
  Dims dims = shape.dims();
  dims.insert(dims.begin() + NormalizeAxis(axis, shape.rank() + 1), dim);
  return Shape(std::move(dims));
}

int64_t AddDims(int64_t a, int64_t b) {
  if (a == kUnknownDim || b == kUnknownDim) return kUnknownDim;
  Require(a <= kMaxElements - b, kBadSize, "a dimension of {} + {} overflows", a, b);
  return a + b;
}

DType TypeAttr(const InferContext& context, const Attr<DType>& spec, TypeSet allowed) {
  const DType dtype = context.attr(spec);
  Require(allowed.contains(dtype), kBadAttribute, "attribute '{}' must be {}, got {}", spec.name,
          allowed, dtype);
  return dtype;
}

}  // namespace graphd::runtime
