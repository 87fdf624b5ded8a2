#pragma once

#include "runtime/ops/window_rules.h"

// For ops whose first inputs are an image and a filter, [filters, channels / groups, taps...].
namespace graphd::runtime {

// As a number of groups: as many as the channels of the two call for.
inline constexpr int64_t kImpliedGroups = -1;

// The shapes of the two, of one rank. At least one of them must have a rank.
struct FilterShapes {
  FilterShapes(const InferContext& context, int64_t groups);

  // Of the side whose channels the filter's second axis counts.
  int64_t GroupedChannels() const;
  void RequireChannels(int64_t channels) const;

  int64_t groups;
  Shape image;
  Shape filter;
};

inline bool KnowsNoRank(const InferContext& context) {
  return !context.shape(0).has_rank() && !context.shape(1).has_rank();
}

Shape TapsOf(const Shape& filter);
Shape ConvolvedShape(const InferContext& context, int64_t groups);
kernels::Window FilterWindow(const KernelContext& context);

}  // namespace graphd::runtime
