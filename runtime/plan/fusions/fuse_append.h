#pragma once

#include "runtime/plan/fusions/rewriter.h"

namespace graphd::runtime {

// A feed, joined to something and fetched, is state that grows from run to run, as a cache or an
// index does. Its ConcatV2 becomes an _Append.
void FuseAppend(Rewriter& rewriter, const Node& last);

}  // namespace graphd::runtime
