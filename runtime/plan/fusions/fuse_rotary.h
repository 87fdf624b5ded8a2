#pragma once

#include "runtime/plan/fusions/rewriter.h"

namespace graphd::runtime {

// x * cosine + concat(-second half of x, first half of x) * sine becomes _Rotary.
void FuseRotary(Rewriter& rewriter, const Node& last);

}  // namespace graphd::runtime
