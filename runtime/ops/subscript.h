#pragma once

#include "runtime/graph/kernel_context.h"

// Python's subscripts, such as x[1, ::-1, None, ..., 2:5]. A node spells one with five masks, and
// with the begins, ends and steps in its inputs 1 to 3.
namespace graphd::runtime {

// Bit i of a mask speaks of entry i of the subscript.
inline const Attr<int64_t> kBeginMask{"begin_mask", 0};
inline const Attr<int64_t> kEndMask{"end_mask", 0};
inline const Attr<int64_t> kEllipsisMask{"ellipsis_mask", 0};
inline const Attr<int64_t> kNewAxisMask{"new_axis_mask", 0};
inline const Attr<int64_t> kShrinkMask{"shrink_axis_mask", 0};

Shape SubscriptedShape(InferContext& context, const Shape& shape);
// A view. The node must have passed SubscriptedShape, though perhaps for an unknown shape.
Tensor Subscripted(const KernelContext& context, const Tensor& input);

}  // namespace graphd::runtime
