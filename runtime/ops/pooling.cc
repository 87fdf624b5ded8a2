// Reductions of each channel over a sliding window. See window_rules.h for the layout.

#include "runtime/kernels/windows/pooling.h"

#include "runtime/ops/window_rules.h"

namespace graphd::runtime {
namespace {

const Attr<std::vector<int64_t>> kWindowSize{"ksize"};
const Attr<bool> kCeilMode{"ceil_mode", false};
const Attr<std::string> kReduction{"reduction"};

kernels::Pooling PoolingNamed(std::string_view name) {
  if (name == "max") return kernels::Pooling::kMax;
  if (name == "sum") return kernels::Pooling::kSum;
  if (name == "mean") return kernels::Pooling::kMean;
  Require(name == "padded_mean", kBadAttribute,
          "reduction must be max, sum, mean or padded_mean, got '{}'", name);
  return kernels::Pooling::kPaddedMean;
}

template <class Context>
kernels::Window WindowOver(const Shape& image, const Context& context) {
  const std::vector<int64_t>& given = context.attr(kWindowSize);
  const int count = static_cast<int>(given.size());
  Shape sizes;
  for (int i = 0; i < count; ++i) sizes.push_back(WindowEntry(given, "ksize", i, count, 1));
  return WindowAttrs(context).Over(image, sizes, context.attr(kCeilMode));
}

Shape PooledShape(const InferContext& context) {
  const Shape image = context.ShapeOfRank(0, 2 + std::ssize(context.attr(kWindowSize)));
  return ImageShape(image, image[1], WindowOver(image, context));
}

void InferPool(InferContext& context) {
  PoolingNamed(context.attr(kReduction));
  context.AddOutput(context.dtype(0), PooledShape(context));
}

void Pool(KernelContext& context) {
  Tensor pixels = AllocatePixels(context);
  kernels::Pool(PoolingNamed(context.attr(kReduction)), PixelsOf(context.input(0), context),
                WindowOver(context.input(0).shape(), context), pixels, context.workspace());
}

void ArgMaxPool(KernelContext& context) {
  Tensor pixels = AllocatePixels(context);
  kernels::ArgMaxPool(PixelsOf(context.input(0), context),
                      WindowOver(context.input(0).shape(), context), pixels, context.workspace());
}

const RegisterOps kOps{
    {.name = "Pool",
     .doc = "The max, sum, mean or padded_mean of each window of [batch, channels, positions...].",
     .inputs = {{"input", kFloats, kT | kStrided}},
     .attrs = {&kReduction, &kWindowSize, &kWindowStrides, &kDilations, &kPadding,
               &kExplicitPaddings, &kCeilMode},
     .traits = kWidens,
     .infer = InferPool,
     .kernel = Pool},
    {.name = "ArgMaxPool",
     .doc = "Where each window's first maximum lies among the positions, in row-major order.",
     .inputs = {{"input", kFloats, kT | kStrided}},
     .attrs = {&kWindowSize, &kWindowStrides, &kDilations, &kPadding, &kExplicitPaddings,
               &kCeilMode},
     .traits = kWidens,
     .infer = [](InferContext& context) { context.AddOutput(DType::kInt64, PooledShape(context)); },
     .kernel = ArgMaxPool},
};

}  // namespace
}  // namespace graphd::runtime
