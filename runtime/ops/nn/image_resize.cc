// TensorFlow's resizing of [batch, height, width, channels], and its gradients.

#include "runtime/kernels/resampling/image_taps.h"
#include "runtime/ops/indexing.h"
#include "runtime/ops/nn/resize_rules.h"

namespace graphd::runtime {
namespace {

using enum kernels::ImageFilter;

const Attr<bool> kAlignCorners{"align_corners", false};
const Attr<bool> kHalfPixelCenters{"half_pixel_centers", false};

template <class Context>
kernels::ImageResizing ResizingOf(kernels::ImageFilter filter, const Context& context) {
  Require(!context.attr(kAlignCorners) || !context.attr(kHalfPixelCenters), kBadAttribute,
          "align_corners and half_pixel_centers exclude each other");
  return {filter, context.attr(kAlignCorners), context.attr(kHalfPixelCenters)};
}

void CopyNearest(KernelContext& context) {
  Tensor image = context.input(0);
  for (const int axis : {2, 1}) {
    Shape shape = image.shape();
    shape[axis] = context.output_shape(0)[axis];
    const kernels::Taps taps = FindImageTaps(ResizingOf(kNearest, context), image.dim(axis),
                                             shape[axis], context.workspace());
    image = GatherAlongAxis(image, taps.positions.Reshaped({shape[axis]}), axis, 0, shape,
                            context.workspace());
  }
  context.SetOutput(0, std::move(image));
}

void ResizeByArea(KernelContext& context) {
  ResampleImages(context, /*backward=*/false, [&](int, int64_t input, int64_t output) {
    return FindAreaTaps(input, output, context.attr(kAlignCorners), context.workspace());
  });
}

OpDef ResizeOp(std::string_view name, std::string_view doc, kernels::ImageFilter filter,
               bool backward = false) {
  const auto infer = [filter](InferContext& context) {
    ResizingOf(filter, context);
    AddResized(context, filter == kNearest ? context.dtype(0) : DType::kFloat32, NewSize(context));
  };
  const auto kernel = [=](KernelContext& context) {
    if (filter == kNearest && !backward) return CopyNearest(context);
    ResampleImages(context, backward, [&](int, int64_t input, int64_t output) {
      if (input == output) return kernels::Taps();
      return FindImageTaps(ResizingOf(filter, context), input, output, context.workspace());
    });
  };
  return {.name = name,
          .doc = doc,
          .inputs = {{backward ? "grads" : "images", kNumbers}, {"size", kIndexTypes}},
          .attrs = {&kAlignCorners, &kHalfPixelCenters},
          .infer = infer,
          .kernel = kernel};
}

OpDef GradientOp(std::string_view name, kernels::ImageFilter filter) {
  OpDef op = ResizeOp(name, "The gradient of the images that were resized.", filter, true);
  if (filter == kNearest) return op;
  op.inputs = {{"grads", {DType::kFloat32}}, {"original_image", kFloats, kShapeOnly}};
  op.infer = [filter](InferContext& context) {
    ResizingOf(filter, context);
    AddResized(context, context.dtype(1), OriginalSize(context));
  };
  return op;
}

const RegisterOps kOps{
    ResizeOp("ResizeNearestNeighbor", "Resizes images by copying the nearest pixel.", kNearest),
    ResizeOp("ResizeBilinear", "Resizes images to float32, from 2 by 2 pixels.", kBilinear),
    ResizeOp("ResizeBicubic", "Resizes images to float32, from 4 by 4 pixels.", kBicubic),
    {.name = "ResizeArea",
     .doc = "Resizes images to float32, by the mean of what each pixel covers.",
     .inputs = {{"images", kNumbers}, {"size", kIndexTypes}},
     .attrs = {&kAlignCorners},
     .infer = [](InferContext& context) { AddResized(context, DType::kFloat32, NewSize(context)); },
     .kernel = ResizeByArea},
    GradientOp("ResizeNearestNeighborGrad", kNearest),
    GradientOp("ResizeBilinearGrad", kBilinear),
    GradientOp("ResizeBicubicGrad", kBicubic),
};

}  // namespace
}  // namespace graphd::runtime
