#include "runtime/ops/filter_rules.h"

#include "runtime/ops/array_rules.h"

namespace graphd::runtime {
namespace {

int64_t ImpliedGroups(const InferContext& context) {
  const FilterShapes shapes(context, 1);
  return shapes.filter[1] > 0 ? std::max<int64_t>(shapes.image[1] / shapes.filter[1], 1) : 1;
}

}  // namespace

FilterShapes::FilterShapes(const InferContext& context, int64_t groups)
    : groups(groups),
      image(context.ShapeOfRank(0, std::max(context.shape(0).rank(), context.shape(1).rank()))),
      filter(context.ShapeOfRank(1, image.rank())) {
  Require(image.rank() > 2, kShapeMismatch, "expected [batch, channels, positions...], got {}",
          image);
  Require(groups >= 1 && (filter[0] == kUnknownDim || filter[0] % groups == 0) &&
              filter[1] <= kMaxElements / groups,
          kShapeMismatch, "cannot split a filter of shape {} into {} groups", filter, groups);
}

int64_t FilterShapes::GroupedChannels() const {
  return filter[1] == kUnknownDim ? kUnknownDim : filter[1] * groups;
}

void FilterShapes::RequireChannels(int64_t channels) const {
  Require(Merge({image[1]}, {channels}).has_value(), kShapeMismatch,
          "a filter of shape {} in {} groups takes {} channels, got an input of shape {}", filter,
          groups, channels, image);
}

Shape TapsOf(const Shape& filter) { return Subshape(filter, 2, filter.rank()); }

Shape ConvolvedShape(const InferContext& context, int64_t groups) {
  if (KnowsNoRank(context)) return Shape::UnknownRank();
  const FilterShapes shapes(context, groups == kImpliedGroups ? ImpliedGroups(context) : groups);
  const bool groups_are_open = groups == kImpliedGroups && shapes.image[1] == kUnknownDim;
  if (!groups_are_open) shapes.RequireChannels(shapes.GroupedChannels());
  return ImageShape(shapes.image, shapes.filter[0],
                    WindowAttrs(context).Over(shapes.image, TapsOf(shapes.filter)));
}

kernels::Window FilterWindow(const KernelContext& context) {
  return WindowAttrs(context).Over(context.input(0).shape(), TapsOf(context.input(1).shape()));
}

}  // namespace graphd::runtime
