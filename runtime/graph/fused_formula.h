#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/graph/node.h"
#include "runtime/kernels/elementwise/formula.h"
#include "runtime/kernels/reductions/reduce.h"

namespace graphd::runtime {

// What a plan gives the op _Formula, as the resource in its attribute `formula`.
struct FusedFormula : Resource {
  // The node that a step stands for, so that errors and traces can name it.
  struct Origin {
    std::string node;
    const OpDef* op;
    const OpDef* written_op;
  };

  // A reduction of the formula's result. The last origin is its node.
  struct Closing {
    kernels::Reduction reduction;
    Dims axes;
    bool keep_dims;
  };

  FusedFormula(kernels::Formula formula, std::vector<Origin> origins,
               std::optional<Closing> closing = {})
      : formula(std::move(formula)), origins(std::move(origins)), closing(std::move(closing)) {}

  // Of a node of the op _Formula.
  static const FusedFormula& Of(const Node& node) {
    return static_cast<const FusedFormula&>(*std::get<Tensor>(node.attrs[0]).resource());
  }

  const kernels::Formula formula;
  const std::vector<Origin> origins;
  const std::optional<Closing> closing;
};

}  // namespace graphd::runtime
