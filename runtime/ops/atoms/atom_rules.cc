#include "runtime/ops/atoms/atom_rules.h"

#include <cmath>

namespace graphd::runtime {

void RequireShape(const InferContext& context, int input, std::string_view name,
                  const Shape& shape) {
  Require(Merge(context.shape(input), shape).has_value(), kShapeMismatch,
          "input '{}' must have shape {}, got {}", name, shape, context.shape(input));
}

int64_t ScaleDim(int64_t dim, int64_t factor) { return Shape{dim, factor}.num_elements(); }

void RequireCutoff(double cutoff) {
  Require(cutoff > 0 && std::isfinite(cutoff), kBadAttribute, "the cutoff must be positive, got {}",
          cutoff);
}

void RequireTypesBelow(const Tensor& types, int64_t count) {
  for (const int32_t type : types.values<int32_t>()) {
    Require(type >= 0 && type < count, kIndexOutOfRange, "type {} is not in [0, {})", type, count);
  }
}

}  // namespace graphd::runtime
