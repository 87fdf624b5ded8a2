// TensorFlow's resizing of [batch, height, width, channels], and its gradients.

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/resampling/image_taps.h"
#include "runtime/kernels/resampling/resize.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/indexing.h"
#include "runtime/ops/nn/checks.h"

namespace graphd::runtime {
namespace {

using enum kernels::ImageFilter;

const Attr<bool> kAlignCorners{"align_corners", false};
const Attr<bool> kHalfPixelCenters{"half_pixel_centers", false};

void AddResized(InferContext& context, DType dtype, const Shape& size) {
  Require(!context.attr(kAlignCorners) || !context.attr(kHalfPixelCenters), kBadAttribute,
          "align_corners and half_pixel_centers exclude each other");
  const Shape image = context.ShapeOfRank(0, 4);
  Require(image[1] != 0 && image[2] != 0 && size[0] != 0 && size[1] != 0, kBadSize,
          "cannot resize images of shape {} to {}", image, size);
  context.AddOutput(dtype, {image[0], size[0], size[1], image[3]});
}

Shape NewSize(InferContext& context) {
  RequireInputShape(context, 1, "size", {2});
  const Shape size = SpelledShape(context, 1);
  return size.has_rank() ? size : Shape::OfRank(2);
}

void Resample(kernels::ImageFilter filter, bool backward, KernelContext& context) {
  const kernels::Workspace& workspace = context.workspace();
  const kernels::ImageResizing resizing{filter, context.attr(kAlignCorners),
                                        context.attr(kHalfPixelCenters)};
  const auto& [dtype, shape, held] = context.output_type(0);
  const bool copies = filter == kNearest && !backward;
  Tensor image = context.input(0);
  if (!copies) {
    const bool exact = dtype == DType::kFloat64 || kIntegers.contains(dtype);
    image = kernels::CastTo(exact ? DType::kFloat64 : DType::kFloat32, image, workspace);
  }
  // The width has the shorter rows, so it is resized while there are the fewest of them.
  for (const int axis : shape[1] < image.dim(1) ? std::array{1, 2} : std::array{2, 1}) {
    const int64_t from = image.dim(axis);
    const int64_t to = shape[axis];
    if (from == to) continue;
    const kernels::Taps taps =
        backward ? AdjointTaps(FindImageTaps(resizing, to, from, workspace), to, workspace)
                 : FindImageTaps(resizing, from, to, workspace);
    Shape next = image.shape();
    next[axis] = to;
    image = copies ? GatherAlongAxis(image, taps.positions.Reshaped({to}), axis, 0, next, workspace)
                   : ResampleAxis(image, axis, taps, 0, workspace);
  }
  context.SetOutput(0, kernels::CastTo(dtype, image, workspace));
}

OpDef ResizeOp(std::string_view name, std::string_view doc, kernels::ImageFilter filter,
               bool backward = false) {
  return {.name = name,
          .doc = doc,
          .inputs = {{backward ? "grads" : "images", kNumbers}, {"size", kIndexTypes}},
          .attrs = {&kAlignCorners, &kHalfPixelCenters},
          .infer =
              [filter](InferContext& context) {
                AddResized(context, filter == kNearest ? context.dtype(0) : DType::kFloat32,
                           NewSize(context));
              },
          .kernel = [=](KernelContext& context) { Resample(filter, backward, context); }};
}

OpDef GradientOp(std::string_view name, kernels::ImageFilter filter) {
  OpDef op = ResizeOp(name, "The gradient of the images that were resized.", filter, true);
  if (filter == kNearest) return op;
  op.inputs = {{"grads", {DType::kFloat32}}, {"original_image", kFloats, kShapeOnly}};
  op.infer = [](InferContext& context) {
    const Shape gradient = context.ShapeOfRank(0, 4);
    RequireInputShape(context, 1, "original_image",
                      {gradient[0], kUnknownDim, kUnknownDim, gradient[3]});
    AddResized(context, context.dtype(1), Subshape(context.ShapeOfRank(1, 4), 1, 3));
  };
  return op;
}

const RegisterOps kOps{
    ResizeOp("ResizeNearestNeighbor", "Resizes images by copying the nearest pixel.", kNearest),
    ResizeOp("ResizeBilinear", "Resizes images to float32, from 2 by 2 pixels.", kBilinear),
    ResizeOp("ResizeBicubic", "Resizes images to float32, from 4 by 4 pixels.", kBicubic),
    GradientOp("ResizeNearestNeighborGrad", kNearest),
    GradientOp("ResizeBilinearGrad", kBilinear),
    GradientOp("ResizeBicubicGrad", kBicubic),
};

}  // namespace
}  // namespace graphd::runtime
