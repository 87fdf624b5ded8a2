#include "runtime/ops/nn/pool_rules.h"

#include "runtime/kernels/pacer.h"
#include "runtime/kernels/windows/pooling.h"

namespace graphd::runtime {
namespace {

const Attr<std::vector<int64_t>> kWindowSize{"ksize"};

template <class Context>
ImageLayout LayoutOf(const PoolForm& form, const Context& context) {
  return form.format != nullptr ? ImageLayout(context, *form.format) : ImageLayout();
}

template <class Context>
PoolWindow WindowOf(const PoolForm& form, const Context& context, std::span<const int64_t> sizes,
                    std::span<const int64_t> strides) {
  const ImageLayout layout = LayoutOf(form, context);
  if (form.may_pool_channels && layout.channel_axis() == 3 && sizes.size() == 4 && sizes[3] > 1) {
    const Dims run = {1, 1, 1, sizes[3]};
    Require(std::ranges::equal(sizes, run) && std::ranges::equal(strides, run), kUnsupported,
            "a window over channels must be of one pixel, and move by its own size");
    return {{layout, Dims(4, 1), "VALID"}, {1, 1}, sizes[3]};
  }
  std::span<const int64_t> paddings;
  if (form.has_paddings) paddings = context.attr(kExplicitPaddings);
  const std::vector<int64_t> taps = layout.OfPositions(sizes, kWindowSize.name);
  for (const int64_t size : taps) {
    Require(size > 0, kBadAttribute, "'ksize' must be positive, got {}", size);
  }
  return {{layout, strides, context.attr(kPadding), paddings}, Shape(taps)};
}

template <class Context>
PoolWindow WindowInAttrs(const PoolForm& form, const Context& context) {
  return WindowOf(form, context, context.attr(kWindowSize), context.attr(kWindowStrides));
}

}  // namespace

OpDef PoolForm::Complete(OpDef op) const {
  if (window_in_inputs) {
    op.inputs.insert(op.inputs.end(), {{"ksize", kIndexTypes}, {"strides", kIndexTypes}});
  } else {
    op.attrs.insert(op.attrs.end(), {&kWindowSize, &kWindowStrides});
  }
  op.attrs.push_back(&kPadding);
  if (has_paddings) op.attrs.push_back(&kExplicitPaddings);
  if (format != nullptr) op.attrs.push_back(format);
  if (op.kernel) op.traits |= kWidens;
  return op;
}

Shape PoolForm::PooledShape(InferContext& context, const Shape& given) const {
  const ImageLayout layout = LayoutOf(*this, context);
  const std::optional<Shape> image = Merge(given, Shape::OfRank(layout.rank()));
  Require(image.has_value(), kShapeMismatch, "the input must have rank {}, got shape {}",
          layout.rank(), given);
  const auto pooled = [&](const PoolWindow& pool) {
    const int64_t channels = (*image)[layout.channel_axis()];
    if (channels == kUnknownDim) return pool.sliding.OutputShape(*image, pool.sizes, channels);
    Require(channels % pool.channels == 0, kUnsupported, "cannot pool {} channels in runs of {}",
            channels, pool.channels);
    return pool.sliding.OutputShape(*image, pool.sizes, channels / pool.channels);
  };
  if (!window_in_inputs) return pooled(WindowInAttrs(*this, context));
  const std::optional<Dims> sizes = context.ints(context.num_inputs() - 2);
  const std::optional<Dims> strides = context.ints(context.num_inputs() - 1);
  if (!sizes || !strides) return Shape::OfRank(layout.rank());
  return pooled(WindowOf(*this, context, *sizes, *strides));
}

PoolWindow PoolForm::Read(const KernelContext& context) const {
  if (!window_in_inputs) return WindowInAttrs(*this, context);
  const std::span<const Tensor> last = context.inputs().last(2);
  return WindowOf(*this, context, last[0].ToInts(), last[1].ToInts());
}

void FindMaxima(const PoolWindow& pool, bool in_batch, Tensor& places,
                const KernelContext& context) {
  const kernels::Window window = pool.Over(context.input(0).shape());
  kernels::ArgMaxPool(pool.layout().Pixels(context, 0), window, places, context.workspace());
  const int64_t channels = places.shape().dims().back();
  auto* place = places.mutable_data<int64_t>();
  kernels::Pacer pacer(context.workspace());
  for (int64_t pixel = 0; pixel < places.size() / channels; ++pixel, pacer.Step(channels)) {
    const int64_t first = in_batch ? pixel / window.outputs() * window.inputs() : 0;
    for (int64_t c = 0; c < channels; ++c, ++place) *place = (first + *place) * channels + c;
  }
}

}  // namespace graphd::runtime
