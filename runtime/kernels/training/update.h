#pragma once

#include <span>

#include "runtime/kernels/movement/row_numbers.h"
#include "runtime/kernels/training/update_loops.h"

namespace graphd::kernels {

// One step of an optimiser, in place and in one pass. The tensors are dense and of one float type.
struct Update {
  UpdateRule rule;
  UpdateSettings settings;
  std::span<Tensor* const> state;  // The weights, then the rule's slots, all of one shape.
  const Tensor& gradient;

  void Apply(const Workspace& workspace) const;
  // The gradient has a row for each of `rows`. A row that is named twice takes two steps.
  void ApplyToRows(const RowNumbers& rows, const Workspace& workspace) const;
};

}  // namespace graphd::kernels
