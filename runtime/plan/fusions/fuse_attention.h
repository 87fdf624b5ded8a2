#pragma once

#include "runtime/plan/fusions/rewriter.h"

namespace graphd::runtime {

// Replaces softmax(scale queries keys + mask) values by one op. The mask is optional, and the scale
// is any constant factors or divisors of the first product or of its operands. NaN weights may be
// replaced by zero.
void FuseAttention(Rewriter& rewriter, const Node& last);

}  // namespace graphd::runtime
