// Convolutions in one to three dimensions. See window_rules.h for the layout and the attributes.

#include "runtime/kernels/windows/convolution.h"

#include "runtime/kernels/elementwise/map.h"
#include "runtime/kernels/movement/channels.h"
#include "runtime/kernels/movement/views.h"
#include "runtime/ops/filter_rules.h"

namespace graphd::runtime {
namespace {

constexpr unsigned kOperand = kT | kStrided;

const Attr<int64_t> kGroups{"groups", 1};
const Attr<std::vector<int64_t>> kOutputPadding{"output_padding", {}};
const Attr<std::vector<int64_t>> kOutputSize{"output_size", {}};
const Attr<Tensor> kScale{"scale"};
const Attr<Tensor> kShift{"shift"};
const Attr<double> kLow{"low"};
const Attr<double> kHigh{"high"};

void InferConvolution(InferContext& context) {
  Shape shape = ConvolvedShape(context, context.attr(kGroups));
  if (context.num_inputs() > 2) shape = Broadcast(shape, context.shape(2));
  context.AddOutput(context.dtype(0), std::move(shape));
}

void ConvolveInto(Tensor pixels, const KernelContext& context,
                  const kernels::ConvolutionSteps& steps) {
  kernels::Convolve(PixelsOf(context.input(0), context), context.input(1), FilterWindow(context),
                    steps, pixels, context.workspace());
}

void Convolution(KernelContext& context) { ConvolveInto(AllocatePixels(context), context, {}); }

// For a residual that turns out larger than the convolution, which is therefore repeated.
void ConvolveThenAdd(const Shape& shape, KernelContext& context,
                     const kernels::ConvolutionSteps& steps) {
  const DType dtype = context.input(0).dtype();
  const Tensor pixels = Tensor::Allocate(dtype, kernels::ChannelsLast(shape), context.account());
  ConvolveInto(pixels, context, {steps.scale, steps.shift});
  Tensor& output = context.AllocateOutput(0);
  const auto apply = [&](kernels::BinaryFn fn, const Tensor& a, const Tensor& b) {
    kernels::Map(FindLoop(fn, dtype), {&a, &b}, output, context.workspace());
  };
  const auto scalar = [&](double number) {
    return dtype == DType::kFloat32 ? Tensor::Scalar<float>(number) : Tensor::Scalar(number);
  };
  apply(kernels::BinaryFn::kAdd, kernels::ChannelsFirst(pixels), context.input(2));
  apply(kernels::BinaryFn::kMaximum, output, scalar(steps.low));
  apply(kernels::BinaryFn::kMinimum, output, scalar(steps.high));
}

void FusedConvolution(KernelContext& context) {
  kernels::ConvolutionSteps steps{.scale = &context.attr(kScale),
                                  .shift = &context.attr(kShift),
                                  .low = context.attr(kLow),
                                  .high = context.attr(kHigh)};
  if (context.num_inputs() == 2) return ConvolveInto(AllocatePixels(context), context, steps);
  const Shape shape =
      ImageShape(context.input(0).shape(), context.input(1).dim(0), FilterWindow(context));
  if (shape != context.output_shape(0)) return ConvolveThenAdd(shape, context, steps);
  const Tensor residual = PixelsOf(kernels::BroadcastView(context.input(2), shape), context);
  steps.residual = &residual;
  ConvolveInto(AllocatePixels(context), context, steps);
}

template <class Context>
kernels::Window TransposedWindow(const Context& context, const Shape& image, const Shape& filter) {
  return WindowAttrs(context).Making(image, TapsOf(filter), context.attr(kOutputPadding),
                                     context.attr(kOutputSize));
}

void InferTransposed(InferContext& context) {
  if (KnowsNoRank(context)) return LikeFirstInput(context);
  const FilterShapes shapes(context, context.attr(kGroups));
  shapes.RequireChannels(shapes.filter[0]);
  context.AddOutput(context.dtype(0),
                    ImageShape(shapes.image, shapes.GroupedChannels(),
                               TransposedWindow(context, shapes.image, shapes.filter),
                               &kernels::WindowAxis::input));
}

void Transposed(KernelContext& context) {
  const Tensor& image = context.input(0);
  const Tensor& filter = context.input(1);
  Tensor pixels = AllocatePixels(context);
  kernels::ConvolveTransposed(PixelsOf(image, context), filter,
                              TransposedWindow(context, image.shape(), filter.shape()), pixels,
                              context.workspace());
}

const RegisterOps kOps{
    {.name = "Convolution",
     .doc =
         "Correlates [batch, channels, positions...] with [filters, channels / groups, taps...].",
     .inputs = {{"input", kFloats, kOperand}, {"filter", kFloats, kOperand}},
     .attrs = {&kWindowStrides, &kDilations, &kPadding, &kExplicitPaddings, &kGroups},
     .traits = kWidens,
     .infer = InferConvolution,
     .kernel = Convolution},
    {.name = "ConvolutionTranspose",
     .doc = "The adjoint of Convolution with the same filter, which spreads an image out.",
     .inputs = {{"input", kFloats, kOperand}, {"filter", kFloats, kOperand}},
     .attrs = {&kWindowStrides, &kDilations, &kPadding, &kExplicitPaddings, &kGroups,
               &kOutputPadding, &kOutputSize},
     .traits = kWidens,
     .infer = InferTransposed,
     .kernel = Transposed},
    {.name = "_FusedConvolution",
     .doc = "clamp(convolution scale + shift + residual); there is one residual or none.",
     .inputs = {{"input", kFloats, kOperand},
                {"filter", kFloats, kOperand},
                {"residual", kFloats, kOperand | kList}},
     .attrs = {&kWindowStrides, &kDilations, &kPadding, &kExplicitPaddings, &kGroups, &kScale,
               &kShift, &kLow, &kHigh},
     .infer = InferConvolution,
     .kernel = FusedConvolution},
};

}  // namespace
}  // namespace graphd::runtime
