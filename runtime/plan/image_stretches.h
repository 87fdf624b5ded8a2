#pragma once

#include "runtime/plan/plan.h"

namespace graphd::runtime {

// Marks the stretches of steps, each with a convolution, that treat every image of a batch by
// itself. See Step::image_steps.
void MarkImageStretches(Plan& plan);

}  // namespace graphd::runtime
