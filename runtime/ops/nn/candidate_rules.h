#pragma once

#include "runtime/ops/nn/checks.h"

// For ops whose first input has a row of true classes for each example.
namespace graphd::runtime {

inline const Attr<int64_t> kNumTrue{"num_true"};
inline constexpr Arg kTrueClasses{"true_classes", {DType::kInt64}};

inline Shape TrueClassesShape(const InferContext& context) {
  Require(context.attr(kNumTrue) > 0, kBadAttribute, "'num_true' must be positive");
  RequireInputShape(context, 0, kTrueClasses.name, {kUnknownDim, context.attr(kNumTrue)});
  return {context.ShapeOfRank(0, 2)[0], context.attr(kNumTrue)};
}

}  // namespace graphd::runtime
