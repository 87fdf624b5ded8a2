// Convolutions in one to three dimensions. See window_rules.h for the layout and the attributes.

#include "runtime/kernels/windows/convolution.h"

#include "runtime/kernels/elementwise/map.h"
#include "runtime/kernels/movement/channels.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/views.h"
#include "runtime/ops/filter_rules.h"

namespace graphd::runtime {
namespace {

constexpr unsigned kOperand = kT | kStrided;

const Attr<int64_t> kGroups{"groups", 1};  // Convolution also takes kImpliedGroups.
const Attr<std::vector<int64_t>> kOutputPadding{"output_padding", {}};
const Attr<std::vector<int64_t>> kOutputSize{"output_size", {}};
const Attr<Tensor> kScale{"scale"};
const Attr<Tensor> kShift{"shift"};
const Attr<double> kLow{"low"};
const Attr<double> kHigh{"high"};
const Attr<int64_t> kActivation{"activation"};  // These three make a kernels::Activation.
const Attr<double> kSlope{"slope"};
const Attr<double> kOffset{"offset"};
// The result and the residual are shaped [batch, positions..., channels].
const Attr<bool> kChannelsLast{"channels_last", false};

void InferConvolution(InferContext& context) {
  context.AddOutput(context.dtype(0), ConvolvedShape(context, context.attr(kGroups)));
}

void InferFused(InferContext& context) {
  Shape shape = ConvolvedShape(context, context.attr(kGroups));
  if (context.attr(kChannelsLast)) shape = kernels::ChannelsLast(shape);
  if (context.num_inputs() > 2) shape = Broadcast(shape, context.shape(2));
  context.AddOutput(context.dtype(0), std::move(shape));
}

void ConvolveInto(Tensor pixels, const KernelContext& context,
                  const kernels::ConvolutionSteps& steps) {
  kernels::Convolve(kernels::ChannelsLast(context.input(0)), context.input(1),
                    FilterWindow(context), steps, pixels, context.workspace());
}

void Convolution(KernelContext& context) { ConvolveInto(AllocatePixels(context), context, {}); }

// For a residual that turns out larger than the convolution, which is therefore repeated.
void FinishBroadcast(const Tensor& image, KernelContext& context,
                     const kernels::ConvolutionSteps& steps) {
  Tensor& output = context.AllocateOutput(0);
  kernels::Map(FindLoop(kernels::BinaryFn::kAdd, image.dtype()), {&image, &context.input(2)},
               output, context.workspace());
  kernels::ClampAndActivate(steps, output, context.workspace());
}

void FusedConvolution(KernelContext& context) {
  kernels::ConvolutionSteps steps{
      .scale = &context.attr(kScale),
      .shift = &context.attr(kShift),
      .low = context.attr(kLow),
      .high = context.attr(kHigh),
      .activation = {static_cast<kernels::Activation::Kind>(context.attr(kActivation)),
                     context.attr(kSlope), context.attr(kOffset)}};
  const bool channels_last = context.attr(kChannelsLast);
  const Shape shape =
      ImageShape(context.input(0).shape(), context.input(1).dim(0), FilterWindow(context));
  const Tensor pixels =
      Tensor::Allocate(context.input(0).dtype(), kernels::ChannelsLast(shape), context.account());
  const Tensor image = channels_last ? pixels : kernels::ChannelsFirst(pixels);
  if (image.shape() != context.output_shape(0)) {
    ConvolveInto(pixels, context, {steps.scale, steps.shift});
    return FinishBroadcast(image, context, steps);
  }
  Tensor addend;
  if (context.num_inputs() > 2 && channels_last && context.input(2).rank() == 1) {
    // A bias that is no constant.
    addend = Tensor::Allocate(image.dtype(), steps.shift->shape(), context.account());
    kernels::Map(FindLoop(kernels::BinaryFn::kAdd, image.dtype()), {steps.shift, &context.input(2)},
                 addend, context.workspace());
    steps.shift = &addend;
  } else if (context.num_inputs() > 2) {
    const Tensor residual = kernels::BroadcastView(context.input(2), image.shape());
    addend =
        channels_last ? kernels::Dense(residual, context.workspace()) : PixelsOf(residual, context);
    steps.residual = &addend;
  }
  ConvolveInto(pixels, context, steps);
  context.SetOutput(0, image);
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
     .doc = "activation(clamp(convolution scale + shift + residual)), with one residual or none.",
     .inputs = {{"input", kFloats, kOperand},
                {"filter", kFloats, kOperand},
                {"residual", kFloats, kOperand | kList}},
     .attrs = {&kWindowStrides, &kDilations, &kPadding, &kExplicitPaddings, &kGroups, &kScale,
               &kShift, &kLow, &kHigh, &kActivation, &kSlope, &kOffset, &kChannelsLast},
     .infer = InferFused,
     .kernel = FusedConvolution},
};

}  // namespace
}  // namespace graphd::runtime
