// TensorFlow's convolutions and their gradients. A filter is [taps..., channels / groups, filters],
// and a depthwise one [taps..., channels, filters for each].

#include "runtime/kernels/windows/gradients.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/filter_rules.h"
#include "runtime/ops/nn/checks.h"
#include "runtime/ops/nn/image_layout.h"

namespace graphd::runtime {
namespace {

constexpr unsigned kImage = kT | kStrided;

const Attr<std::vector<int64_t>> kImageDilations{"dilations", {1, 1, 1, 1}};
const Attr<std::vector<int64_t>> kVolumeDilations{"dilations", {1, 1, 1, 1, 1}};

struct Family {
  const Attr<std::string>* format;
  const Attr<std::vector<int64_t>>* dilations;
  bool depthwise = false;

  template <class Context>
  Sliding SlidingOf(const Context& context) const {
    return {ImageLayout(context, *format), context.attr(kWindowStrides), context.attr(kPadding),
            context.attr(kExplicitPaddings), context.attr(*dilations)};
  }

  std::vector<const AttrSpec*> Attrs() const {
    return {&kWindowStrides, &kPadding, &kExplicitPaddings, format, dilations};
  }

  // A depthwise filter is one with a group for each channel.
  Shape Grouped(const Shape& filter) const {
    if (!depthwise) return filter;
    return {filter[0], filter[1], 1, Subshape(filter, 2, 4).num_elements()};
  }
};

constexpr Family kPlanar{&kImageFormat, &kImageDilations};
constexpr Family kDepthwise{&kImageFormat, &kImageDilations, /*depthwise=*/true};
constexpr Family kSpatial{&kVolumeFormat, &kVolumeDilations};

Shape Taps(const Shape& filter) { return Subshape(filter, 0, filter.rank() - 2); }

Value AsFloats(Value value) {
  return kFloats.contains(value.dtype()) ? value : value.builder().Cast(value, DType::kFloat64);
}

Value GroupedByChannel(Value filter, Value image) {
  Builder& builder = filter.builder();
  const Value order = builder.Ints({0, 1, 3, 2});
  // With its channels last, the filter can be checked against the image's.
  const Value checked = builder.Op(
      "Transpose", {WithChannelsOf(builder.Op("Transpose", {filter, order}), image), order});
  const Value filters = DimOf(checked, 2) * DimOf(checked, 3);
  const Value shape =
      builder.Op("Pack", {DimOf(checked, 0), DimOf(checked, 1), builder.Int(1), filters});
  return builder.Op("Reshape", {checked, shape});
}

template <const Family& kFamily>
std::vector<Value> ExpandConvolution(Expansion& expansion) {
  Builder& builder = expansion.builder();
  const Sliding sliding = kFamily.SlidingOf(expansion);
  const ImageLayout& layout = sliding.layout();
  const Value image = AsFloats(expansion.input(0));
  Value filter = AsFloats(expansion.input(1));
  if (kFamily.depthwise) filter = GroupedByChannel(filter, layout.ToChannelsLast(image));
  std::vector<int64_t> order = {layout.rank() - 1, layout.rank() - 2};
  for (int axis = 0; axis < layout.rank() - 2; ++axis) order.push_back(axis);
  NamedAttrs attrs = sliding.ToAttrs();
  attrs.emplace_back("groups", kImpliedGroups);
  const Value result = builder.Op(
      "Convolution",
      {layout.ToChannelsFirst(image), builder.Op("Transpose", {filter, builder.Ints(order)})},
      std::move(attrs));
  return {builder.Cast(layout.FromChannelsFirst(result), expansion.input(0).dtype())};
}

// Of the two shapes that the forward op saw, and the gradient in the last input.
void CheckGradient(const Family& family, const InferContext& context, const Shape& image,
                   const Shape& filter) {
  const Sliding sliding = family.SlidingOf(context);
  const int64_t channels = image[sliding.layout().channel_axis()];
  const int64_t taken = filter[filter.rank() - 2];
  const int64_t filters = family.Grouped(filter).dims().back();
  if (channels != kUnknownDim && taken != kUnknownDim && filters != kUnknownDim) {
    const bool in_groups = !family.depthwise && taken > 0 && channels > 0 &&
                           channels % taken == 0 && filters % (channels / taken) == 0;
    Require(channels == taken || in_groups, kShapeMismatch,
            "a filter of shape {} does not fit an input of shape {}", filter, image);
  }
  RequireInputShape(context, 2, "out_backprop", sliding.OutputShape(image, Taps(filter), filters));
}

Shape SpelledShapeOfRank(InferContext& context, int input, int rank) {
  const Shape shape = SpelledShape(context, input);
  Require(!shape.has_rank() || shape.rank() == rank, kShapeMismatch, "expected {} sizes, got {}",
          rank, shape.rank());
  return shape.has_rank() ? shape : Shape::OfRank(rank);
}

template <const Family& kFamily>
void InferInputGradient(InferContext& context) {
  const ImageLayout layout(context, *kFamily.format);
  const Shape filter = context.ShapeOfRank(1, layout.rank());
  Shape image = SpelledShape(context, 0);
  if (&kFamily == &kPlanar && image.rank() == 2) {  // Only the height and the width.
    image = layout.FromChannelsFirst({context.ShapeOfRank(2, 4)[0], filter[2], image[0], image[1]});
  } else {
    image = SpelledShapeOfRank(context, 0, layout.rank());
  }
  CheckGradient(kFamily, context, image, filter);
  context.AddOutput(context.dtype(1), image);
}

template <const Family& kFamily>
void InputGradient(KernelContext& context) {
  const Sliding sliding = kFamily.SlidingOf(context);
  const Tensor& filter = context.input(1);
  Tensor result = sliding.layout().AllocatePixels(context);
  kernels::ConvolutionInputGradient(
      filter.Reshaped(kFamily.Grouped(filter.shape())), sliding.layout().Pixels(context, 2),
      sliding.Over(context.output_shape(0), Taps(filter.shape())), result, context.workspace());
}

template <const Family& kFamily>
void InferFilterGradient(InferContext& context) {
  const int rank = ImageLayout(context, *kFamily.format).rank();
  const Shape filter = SpelledShapeOfRank(context, 1, rank);
  CheckGradient(kFamily, context, context.ShapeOfRank(0, rank), filter);
  context.AddOutput(context.dtype(0), filter);
}

template <const Family& kFamily>
void FilterGradient(KernelContext& context) {
  const Sliding sliding = kFamily.SlidingOf(context);
  const Shape& filter = context.output_shape(0);
  const Tensor grouped = kernels::ConvolutionFilterGradient(
      sliding.layout().Pixels(context, 0), sliding.layout().Pixels(context, 2),
      sliding.Over(context.input(0).shape(), Taps(filter)), kFamily.Grouped(filter),
      context.workspace());
  context.SetOutput(0, grouped.Reshaped(filter));
}

template <const Family& kFamily>
OpDef ForwardOp(std::string_view name, std::string_view doc) {
  constexpr TypeSet kTypes = kFloats | TypeSet{DType::kInt32};
  return {.name = name,
          .doc = doc,
          .inputs = {{"input", kTypes, kT}, {"filter", kTypes, kT}},
          .attrs = kFamily.Attrs(),
          .expand = ExpandConvolution<kFamily>};
}

template <const Family& kFamily>
OpDef InputGradientOp(std::string_view name) {
  return {.name = name,
          .doc = "The gradient of the convolution's input, which is also its transpose.",
          .inputs = {{"input_sizes", kIndexTypes},
                     {"filter", kFloats, kT},
                     {"out_backprop", kFloats, kImage}},
          .attrs = kFamily.Attrs(),
          .traits = kWidens,
          .infer = InferInputGradient<kFamily>,
          .kernel = InputGradient<kFamily>};
}

template <const Family& kFamily>
OpDef FilterGradientOp(std::string_view name) {
  return {.name = name,
          .doc = "The gradient of the convolution's filter.",
          .inputs = {{"input", kFloats, kImage},
                     {"filter_sizes", kIndexTypes},
                     {"out_backprop", kFloats, kImage}},
          .attrs = kFamily.Attrs(),
          .traits = kWidens,
          .infer = InferFilterGradient<kFamily>,
          .kernel = FilterGradient<kFamily>};
}

const RegisterOps kOps{
    ForwardOp<kPlanar>("Conv2D",
                       "Correlates images with [height, width, channels / groups, filters]."),
    InputGradientOp<kPlanar>("Conv2DBackpropInput"),
    FilterGradientOp<kPlanar>("Conv2DBackpropFilter"),
    ForwardOp<kDepthwise>("DepthwiseConv2dNative",
                          "Correlates each channel with its own of [height, width, channels, n]."),
    InputGradientOp<kDepthwise>("DepthwiseConv2dNativeBackpropInput"),
    FilterGradientOp<kDepthwise>("DepthwiseConv2dNativeBackpropFilter"),
    ForwardOp<kSpatial>(
        "Conv3D", "Correlates volumes with [depth, height, width, channels / groups, filters]."),
    InputGradientOp<kSpatial>("Conv3DBackpropInputV2"),
    FilterGradientOp<kSpatial>("Conv3DBackpropFilterV2"),
};

}  // namespace
}  // namespace graphd::runtime
