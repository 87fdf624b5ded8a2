#pragma once

#include "runtime/kernels/reductions/reduce.h"

namespace graphd::kernels {

// Row i of `output` combines, in order, the rows of `data` whose id is i; if there are none it is
// 0, or 1 for a product. The tensors are dense and `data` is of a wide type. The ids ascend from
// zero or more, and the last names the last row of `output`.
void ReduceSegments(Reduction reduction, const Tensor& data, const Tensor& ids, Tensor& output,
                    const Workspace& workspace);

}  // namespace graphd::kernels
