#pragma once

#include "runtime/core/tensor.h"
#include "runtime/kernels/workspace.h"

namespace graphd::kernels {

struct SuppressionLimits {
  int64_t boxes_per_class;
  float overlap;  // Of intersection over union. A box above it with a better one is dropped.
  float score;    // A box must be above it.
};

// Takes dense float tensors: two opposite corners of each box as [batch, boxes, 4], and scores as
// [batch, classes, boxes]. Returns an int64 row (batch, class, box) for each box that is kept.
Tensor SuppressBoxes(const Tensor& boxes, const Tensor& scores, SuppressionLimits limits,
                     const Workspace& workspace);

// For one list of boxes. In place of being dropped, a box has its score multiplied by
// exp(-overlap^2 / (2 sigma)) for each better one (Bodla et al., 2017). Returns rows as above, and
// leaves in `scores` what the kept boxes have come to.
Tensor SuppressBoxesSoftly(const Tensor& boxes, Tensor& scores, SuppressionLimits limits,
                           float sigma, const Workspace& workspace);

}  // namespace graphd::kernels
