// Boxes cut out of [batch, height, width, channels] at one size, and the gradients of that.

#include <algorithm>
#include <cmath>

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/movement/new_tensors.h"
#include "runtime/kernels/resampling/crop.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/nn/checks.h"

namespace graphd::runtime {
namespace {

constexpr TypeSet kFloat32{DType::kFloat32};

const Attr<std::string> kMethod{"method", "bilinear"};
const Attr<double> kOutside{"extrapolation_value", 0.0};
const Attr<DType> kImageType{"T"};

// The boxes are at `input`, and their images' numbers follow them.
Shape CropsShape(const InferContext& context, int input, const Shape& images, const Shape& size) {
  const std::string& method = context.attr(kMethod);
  Require(method == "bilinear" || method == "nearest", kBadAttribute,
          "method must be bilinear or nearest, got '{}'", method);
  Require(images[1] != 0 && images[2] != 0 && size[0] != 0 && size[1] != 0, kBadSize,
          "cannot cut crops of size {} from images of shape {}", size, images);
  const int64_t count = VectorLength(context, input + 1);
  if (count != 0 || context.shape(input).num_elements() > 0) {
    RequireInputShape(context, input, "boxes", {count, 4});
  }
  return {count, size[0], size[1], images[3]};
}

Shape SizesInput(InferContext& context, std::string_view name, int count) {
  RequireInputShape(context, 3, name, {count});
  const Shape sizes = SpelledShape(context, 3);
  return sizes.has_rank() ? sizes : Shape::OfRank(count);
}

void CheckGradient(const InferContext& context, int boxes, const Shape& images) {
  const Shape size = Subshape(context.ShapeOfRank(0, 4), 1, 3);
  RequireInputShape(context, 0, "grads", CropsShape(context, boxes, images, size));
}

void WithCrops(const KernelContext& context, int boxes, int64_t images,
               absl::FunctionRef<void(const kernels::Crops&)> use) {
  const Tensor& numbers = context.input(boxes + 1);
  const int64_t limits[] = {images};
  const kernels::RowNumbers owners(numbers, numbers.size(), limits, kernels::BadIndex::kFail,
                                   context.workspace());
  use({context.input(boxes), owners, context.attr(kMethod) == "nearest"});
}

void InferCrop(InferContext& context) {
  context.AddOutput(DType::kFloat32, CropsShape(context, 1, context.ShapeOfRank(0, 4),
                                                SizesInput(context, "crop_size", 2)));
}

void Crop(KernelContext& context) {
  Require(std::ranges::all_of(context.input(1).values<float>(),
                              [](float x) { return std::isfinite(x); }),
          kBadValue, "the edges of boxes must be finite");
  const Tensor images = kernels::CastTo(DType::kFloat32, context.input(0), context.workspace());
  WithCrops(context, 1, images.dim(0), [&](const kernels::Crops& crops) {
    crops.Cut(images, static_cast<float>(context.attr(kOutside)), context.AllocateOutput(0),
              context.workspace());
  });
}

void InferImageGradient(InferContext& context) {
  const Shape images = SizesInput(context, "image_size", 4);
  CheckGradient(context, 1, images);
  context.AddOutput(TypeAttr(context, kImageType, kFloats), images);
}

void ImageGradient(KernelContext& context) {
  Tensor sums = kernels::Zeros(DType::kFloat32, context.output_shape(0), context.workspace());
  WithCrops(context, 1, sums.dim(0), [&](const kernels::Crops& crops) {
    crops.ImageGradient(context.input(0), sums, context.workspace());
  });
  context.SetOutput(0, kernels::CastTo(context.attr(kImageType), sums, context.workspace()));
}

void InferBoxGradient(InferContext& context) {
  CheckGradient(context, 2, context.ShapeOfRank(1, 4));
  context.AddOutput(DType::kFloat32, {VectorLength(context, 3), 4});
}

void BoxGradient(KernelContext& context) {
  const Tensor images = kernels::CastTo(DType::kFloat32, context.input(1), context.workspace());
  Tensor sums = kernels::Zeros(DType::kFloat32, context.output_shape(0), context.workspace());
  WithCrops(context, 2, images.dim(0), [&](const kernels::Crops& crops) {
    if (images.size() > 0) crops.BoxGradient(context.input(0), images, sums, context.workspace());
  });
  context.SetOutput(0, std::move(sums));
}

constexpr Arg kGradient{"grads", kFloat32};
constexpr Arg kImages{"image", kNumbers};
constexpr Arg kBoxes{"boxes", kFloat32};
constexpr Arg kOwners{"box_ind", kIndexTypes};

const RegisterOps kOps{
    {.name = "CropAndResize",
     .doc = "Each box (top, left, bottom, right; from 0 to 1) of its image, at `crop_size`.",
     .inputs = {kImages, kBoxes, kOwners, {"crop_size", kIndexTypes}},
     .outputs = {"crops"},
     .attrs = {&kMethod, &kOutside},
     .infer = InferCrop,
     .kernel = Crop},
    {.name = "CropAndResizeGradImage",
     .doc = "The gradient of CropAndResize's images, in type T.",
     .inputs = {kGradient, kBoxes, kOwners, {"image_size", kIndexTypes}},
     .attrs = {&kMethod, &kImageType},
     .infer = InferImageGradient,
     .kernel = ImageGradient},
    {.name = "CropAndResizeGradBoxes",
     .doc = "The gradient of CropAndResize's boxes.",
     .inputs = {kGradient, kImages, kBoxes, kOwners},
     .attrs = {&kMethod},
     .infer = InferBoxGradient,
     .kernel = BoxGradient},
};

}  // namespace
}  // namespace graphd::runtime
