// Convolutions in one to three dimensions. See window_rules.h for the layout and the attributes.

#include "runtime/kernels/windows/convolution.h"

#include "runtime/graph/fused_convolution.h"
#include "runtime/kernels/elementwise/map.h"
#include "runtime/kernels/movement/channels.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/views.h"
#include "runtime/kernels/windows/bands.h"
#include "runtime/ops/filter_rules.h"

namespace graphd::runtime {
namespace {

constexpr unsigned kOperand = kT | kStrided;

const Attr<int64_t> kGroups{"groups", 1};  // Convolution also takes kImpliedGroups.
const Attr<std::vector<int64_t>> kOutputPadding{"output_padding", {}};
const Attr<std::vector<int64_t>> kOutputSize{"output_size", {}};
const Attr<Tensor> kFused{"fused"};

void InferConvolution(InferContext& context) {
  context.AddOutput(context.dtype(0), ConvolvedShape(context, context.attr(kGroups)));
}

void Convolution(KernelContext& context) {
  Tensor pixels = AllocatePixels(context);
  kernels::Convolve(kernels::ChannelsLast(context.input(0)), context.input(1),
                    FilterWindow(context), {}, pixels, context.workspace());
}

// The layers of a fused convolution over an image, and the shape of their result.
struct Layers {
  template <class Context>
  Layers(const Context& context, Shape image, const Shape& filter) : shape(std::move(image)) {
    const FusedConvolution& fused = FusedConvolution::In(context.attr(kFused));
    for (const FusedConvolution::Layer& layer : fused.earlier) {
      Add(AttrsOf(layer.sliding).Over(shape, TapsOf(layer.filter.shape())), layer.filter.dim(0),
          layer.ending.Steps(), &layer.filter);
    }
    Add(WindowAttrs(context).Over(shape, TapsOf(filter)), filter[0], fused.ending.Steps());
    if (const auto& pool = fused.pool) {
      Add(AttrsOf(pool->sliding).Over(shape, pool->sizes, pool->ceil_mode), shape[1]);
    }
  }

  static WindowAttrs AttrsOf(const FusedConvolution::Sliding& sliding) {
    return {sliding.strides, sliding.dilations, sliding.padding, sliding.explicit_paddings};
  }

  void Add(const kernels::Window& window, int64_t channels,
           const kernels::ConvolutionSteps& steps = {}, const Tensor* filter = nullptr) {
    list.push_back({filter, channels, window, steps});
    shape = ImageShape(shape, channels, window);
  }

  absl::InlinedVector<kernels::ConvolutionLayer, 3> list;
  Shape shape;
};

void InferFused(InferContext& context) {
  const FusedConvolution& fused = FusedConvolution::In(context.attr(kFused));
  Shape shape = fused.earlier.empty() && !fused.pool
                    ? ConvolvedShape(context, context.attr(kGroups))
                    : Layers(context, context.shape(0), context.shape(1)).shape;
  if (fused.channels_last) shape = kernels::ChannelsLast(shape);
  if (context.num_inputs() > 2) shape = Broadcast(shape, context.shape(2));
  context.AddOutput(context.dtype(0), std::move(shape));
}

// For a residual that turns out larger than the convolution, which is therefore repeated.
void FinishBroadcast(const Tensor& image, KernelContext& context,
                     const kernels::ConvolutionSteps& steps) {
  Tensor& output = context.AllocateOutput(0);
  kernels::Map(FindLoop(kernels::BinaryFn::kAdd, image.dtype()), {&image, &context.input(2)},
               output, context.workspace());
  kernels::ClampAndActivate(steps, output, context.workspace());
}

void ConvolveFused(KernelContext& context) {
  const Tensor& input = context.input(0);
  Layers layers(context, input.shape(), context.input(1).shape());
  const FusedConvolution& fused = FusedConvolution::In(context.attr(kFused));
  kernels::ConvolutionLayer& own = layers.list[fused.earlier.size()];
  own.filter = &context.input(1);
  kernels::ConvolutionSteps& steps = own.steps;
  const Shape pixel_shape = kernels::ChannelsLast(layers.shape);
  const Shape& shape = fused.channels_last ? pixel_shape : layers.shape;
  Tensor addend;
  const auto convolve = [&] {
    const bool in_place = steps.residual != nullptr && addend.exclusive() &&
                          kernels::MayOverwriteResidual(*own.filter);
    Tensor pixels =
        in_place ? addend : Tensor::Allocate(input.dtype(), pixel_shape, context.account());
    kernels::ConvolveInTurn(kernels::ChannelsLast(input), layers.list, pixels, context.workspace());
    return fused.channels_last ? pixels : kernels::ChannelsFirst(pixels);
  };
  if (shape != context.output_shape(0)) {
    const kernels::ConvolutionSteps all = std::exchange(steps, {steps.scale, steps.shift});
    return FinishBroadcast(convolve(), context, all);
  }
  if (context.num_inputs() > 2 && fused.channels_last && context.input(2).rank() == 1) {
    // A bias that is no constant.
    addend = Tensor::Allocate(input.dtype(), steps.shift->shape(), context.account());
    kernels::Map(FindLoop(kernels::BinaryFn::kAdd, input.dtype()), {steps.shift, &context.input(2)},
                 addend, context.workspace());
    steps.shift = &addend;
  } else if (context.num_inputs() > 2) {
    const Tensor residual = kernels::BroadcastView(context.TakeInput(2), shape);
    addend = fused.channels_last ? kernels::Dense(residual, context.workspace())
                                 : PixelsOf(residual, context);
    steps.residual = &addend;
  }
  context.SetOutput(0, convolve());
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
     .attrs = {&kWindowStrides, &kDilations, &kPadding, &kExplicitPaddings, &kGroups, &kFused},
     .infer = InferFused,
     .kernel = ConvolveFused},
};

}  // namespace
}  // namespace graphd::runtime
