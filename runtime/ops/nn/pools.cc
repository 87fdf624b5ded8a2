// TensorFlow's poolings and their gradients.

#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/reductions/reduce.h"
#include "runtime/kernels/windows/gradients.h"
#include "runtime/kernels/windows/pooling.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/indexing.h"
#include "runtime/ops/nn/pool_rules.h"

namespace graphd::runtime {
namespace {

using kernels::Pooling;

constexpr unsigned kImage = kT | kStrided;

OpDef ForwardOp(std::string_view name, std::string_view doc, Pooling pooling, PoolForm form) {
  form.may_pool_channels = pooling == Pooling::kMax;
  const auto infer = [form](InferContext& context) {
    context.AddOutput(context.dtype(0), form.PooledShape(context, context.shape(0)));
  };
  const auto kernel = [form, pooling](KernelContext& context) {
    const PoolWindow pool = form.Read(context);
    const kernels::Workspace& workspace = context.workspace();
    const kernels::Window window = pool.Over(context.input(0).shape());
    const Tensor input = pool.layout().Pixels(context, 0);
    if (pool.channels > 1) {
      const Tensor runs = input.Reshaped({input.size() / pool.channels, pool.channels});
      const Tensor largest =
          Reduce(kernels::Reduction::kMax, runs, kernels::AxisSet(0b10), {runs.dim(0)}, workspace);
      return context.SetOutput(0, largest.Reshaped(context.output_shape(0)));
    }
    Tensor output = pool.layout().AllocatePixels(context);
    if (kFloats.contains(input.dtype())) return Pool(pooling, input, window, output, workspace);
    Tensor floats = Tensor::Allocate(DType::kFloat64, output.shape(), context.account());
    Pool(pooling, kernels::CastTo(DType::kFloat64, input, workspace), window, floats, workspace);
    kernels::Cast(floats, output, workspace);
  };
  return form.Complete(
      {.name = name,
       .doc = doc,
       .inputs = {{"input", pooling == Pooling::kMax ? kNumbers : kFloats, kImage}},
       .infer = infer,
       .kernel = kernel});
}

std::vector<Arg> MaxGradientInputs() {
  return {{"orig_input", kFloats, kImage},
          {"orig_output", kFloats, kT | kShapeOnly},
          {"grad", kFloats, kImage}};
}

OpDef MaxGradientOp(std::string_view name, PoolForm form) {
  const auto infer = [form](InferContext& context) {
    const Shape pooled = form.PooledShape(context, context.shape(0));
    RequireInputShape(context, 1, "orig_output", pooled);
    RequireInputShape(context, 2, "grad", pooled);
    LikeFirstInput(context);
  };
  const auto kernel = [form](KernelContext& context) {
    const PoolWindow pool = form.Read(context);
    Tensor result = pool.layout().AllocatePixels(context);
    MaxPoolGradient(pool.layout().Pixels(context, 0), pool.layout().Pixels(context, 2),
                    pool.Over(context.input(0).shape()), result, context.workspace());
  };
  return form.Complete({.name = name,
                        .doc = "Adds each of `grad` at the first maximum of its window.",
                        .inputs = MaxGradientInputs(),
                        .infer = infer,
                        .kernel = kernel});
}

OpDef SecondMaxGradientOp(std::string_view name, PoolForm form) {
  const auto infer = [form](InferContext& context) {
    const Shape pooled = form.PooledShape(context, context.shape(0));
    RequireInputShape(context, 1, "orig_output", pooled);
    RequireInputShape(context, 2, "grad", context.shape(0));
    context.AddOutput(context.dtype(0), pooled);
  };
  const auto kernel = [form](KernelContext& context) {
    const PoolWindow pool = form.Read(context);
    const Tensor gradient = pool.layout().Pixels(context, 2);
    Tensor result = pool.layout().AllocatePixels(context);
    Tensor places = Tensor::Allocate(DType::kInt64, result.shape(), context.account());
    FindMaxima(pool, true, places, context);
    kernels::Copy(GatherAlongAxis(gradient.Reshaped({gradient.size()}), places, 0, 0,
                                  result.shape(), context.workspace()),
                  result, context.workspace());
  };
  return form.Complete({.name = name,
                        .doc = "The element of `grad` at the first maximum of each window.",
                        .inputs = MaxGradientInputs(),
                        .infer = infer,
                        .kernel = kernel});
}

OpDef MeanGradientOp(std::string_view name, PoolForm form) {
  const auto infer = [form](InferContext& context) {
    const Shape image = SpelledShape(context, 0);
    RequireInputShape(context, 1, "grad", form.PooledShape(context, image));
    context.AddOutput(context.dtype(1), image);
  };
  const auto kernel = [form](KernelContext& context) {
    const PoolWindow pool = form.Read(context);
    Tensor result = pool.layout().AllocatePixels(context);
    MeanPoolGradient(pool.layout().Pixels(context, 1), pool.Over(context.output_shape(0)), result,
                     context.workspace());
  };
  return form.Complete({.name = name,
                        .doc = "Shares each of `grad` out among its window.",
                        .inputs = {{"orig_input_shape", kIndexTypes}, {"grad", kFloats, kImage}},
                        .infer = infer,
                        .kernel = kernel});
}

constexpr PoolForm kPlanar{.format = &kImageFormat};
constexpr PoolForm kPadded{.format = &kImageFormat, .has_paddings = true};
constexpr PoolForm kByInputs{.format = &kImageFormat, .window_in_inputs = true};
constexpr PoolForm kSpatial{.format = &kVolumeFormat};

const RegisterOps kOps{
    ForwardOp("MaxPool", "The largest of each window of images.", Pooling::kMax, kPadded),
    ForwardOp("MaxPoolV2", "MaxPool with the window among its inputs.", Pooling::kMax, kByInputs),
    ForwardOp("MaxPool3D", "The largest of each window of volumes.", Pooling::kMax, kSpatial),
    ForwardOp("AvgPool", "The mean of each window of images, without the padding.", Pooling::kMean,
              kPlanar),
    ForwardOp("AvgPool3D", "The mean of each window of volumes, without the padding.",
              Pooling::kMean, kSpatial),
    MaxGradientOp("MaxPoolGrad", kPadded),
    MaxGradientOp("MaxPoolGradV2", kByInputs),
    MaxGradientOp("MaxPool3DGrad", kSpatial),
    SecondMaxGradientOp("MaxPoolGradGrad", kPlanar),
    SecondMaxGradientOp("MaxPoolGradGradV2", kByInputs),
    SecondMaxGradientOp("MaxPool3DGradGrad", kSpatial),
    MeanGradientOp("AvgPoolGrad", kPlanar),
    MeanGradientOp("AvgPool3DGrad", kSpatial),
};

}  // namespace
}  // namespace graphd::runtime
