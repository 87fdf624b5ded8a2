#include "runtime/ops/nn/resize_rules.h"

#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/resampling/image_taps.h"
#include "runtime/kernels/resampling/resize.h"
#include "runtime/ops/array_rules.h"

namespace graphd::runtime {

Shape NewSize(InferContext& context) {
  RequireInputShape(context, 1, "size", {2});
  const Shape size = SpelledShape(context, 1);
  return size.has_rank() ? size : Shape::OfRank(2);
}

Shape OriginalSize(const InferContext& context) {
  const Shape gradient = context.ShapeOfRank(0, 4);
  RequireInputShape(context, 1, "original_image",
                    {gradient[0], kUnknownDim, kUnknownDim, gradient[3]});
  return Subshape(context.ShapeOfRank(1, 4), 1, 3);
}

void AddResized(InferContext& context, DType dtype, const Shape& size) {
  const Shape image = context.ShapeOfRank(0, 4);
  Require(image[1] != 0 && image[2] != 0 && size[0] != 0 && size[1] != 0, kBadSize,
          "cannot resize images of shape {} to {}", image, size);
  context.AddOutput(dtype, {image[0], size[0], size[1], image[3]});
}

void ResampleImages(KernelContext& context, bool backward, TapFinder find_taps) {
  const kernels::Workspace& workspace = context.workspace();
  const DType dtype = context.output_type(0).dtype;
  const Shape& shape = context.output_shape(0);
  const bool wide = dtype == DType::kFloat64 || kIntegers.contains(dtype);
  Tensor image =
      kernels::CastTo(wide ? DType::kFloat64 : DType::kFloat32, context.input(0), workspace);
  // The width has the shorter rows, so it is resized while there are the fewest of them.
  for (const int axis : shape[1] < image.dim(1) ? std::array{1, 2} : std::array{2, 1}) {
    const int64_t from = image.dim(axis);
    const int64_t to = shape[axis];
    const kernels::Taps taps = backward ? find_taps(axis, to, from) : find_taps(axis, from, to);
    if (!taps.positions) continue;
    image =
        ResampleAxis(image, axis, backward ? AdjointTaps(taps, to, workspace) : taps, 0, workspace);
  }
  context.SetOutput(0, kernels::CastTo(dtype, image, workspace));
}

}  // namespace graphd::runtime
