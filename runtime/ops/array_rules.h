#pragma once

#include <optional>

#include "runtime/graph/infer_context.h"

// Pieces of shape rules that the ops which move data have in common.
namespace graphd::runtime {

// The length of an input that must be a vector, or kUnknownDim.
int64_t VectorLength(const InferContext& context, int input);

// The shape that a vector input spells. Its length alone gives the rank.
Shape SpelledShape(InferContext& context, int input);

// The shape of `input`, of which the vector input `per_axis` has an element for each axis.
Shape ShapeWithEntryPerAxis(const InferContext& context, int input, int per_axis);
// The same, where the matrix input `paddings` has a row of two for each axis.
Shape ShapeWithPairPerAxis(const InferContext& context, int input, int paddings);

// The same rank, and nothing known of the dimensions.
Shape RankOnly(const Shape& shape);

// The dimensions [begin, end) of a shape that has a rank.
Shape Subshape(const Shape& shape, int begin, int end);
Shape Concatenate(const Shape& front, const Shape& back);

// With one more axis, which is at `axis` in the result. A negative one counts from the result's
// end.
Shape WithAxis(const Shape& shape, int64_t axis, int64_t dim);

// The sum of two dimensions, of which either may be unknown.
int64_t AddDims(int64_t a, int64_t b);

// The type that an attribute names, which must be among `allowed`.
DType TypeAttr(const InferContext& context, const Attr<DType>& spec, TypeSet allowed);

}  // namespace graphd::runtime
