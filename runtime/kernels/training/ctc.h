#pragma once

#include <span>

#include "runtime/kernels/products/gemm.h"

namespace graphd::kernels {

// One sequence for connectionist temporal classification (Graves et al., 2006), of float or double.
template <class T>
struct CtcSequence {
  // Adds the chance of each class at each step, given the labels, to `gradient` with a minus sign.
  // Returns minus the logarithm of the labels' probability.
  double Loss(Matrix<T> gradient, const Workspace& workspace) const;

  Matrix<const T> log_probabilities;  // A row for each step.
  int64_t steps;                      // At least one.
  std::span<const int32_t> labels;
  int32_t blank;
  bool merges_repeats;  // A label may last for several steps.
};

}  // namespace graphd::kernels
