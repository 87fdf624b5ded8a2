// Ops that look at each patch of [batch, height, width, channels] without summing over it.

#include "runtime/kernels/windows/patches.h"

#include <cstring>
#include <limits>

#include "runtime/kernels/movement/new_tensors.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/nn/image_layout.h"

namespace graphd::runtime {
namespace {

const Attr<std::vector<int64_t>> kPatchSizes{"ksizes"};
const Attr<std::vector<int64_t>> kRates{"rates"};

template <class Context>
Sliding SlidingOf(const Context& context) {
  return {ImageLayout(),
          context.attr(kWindowStrides),
          context.attr(kPadding),
          {},
          context.attr(kRates)};
}

template <class Context>
Shape PatchShape(const Context& context) {
  const std::vector<int64_t> sizes = ImageLayout().OfPositions(context.attr(kPatchSizes), "ksizes");
  return {WindowEntry(sizes, "ksizes", 0, 2, 1), WindowEntry(sizes, "ksizes", 1, 2, 1)};
}

void InferPatches(InferContext& context) {
  const Shape image = context.ShapeOfRank(0, 4);
  const Shape patch = PatchShape(context);
  const int64_t depth = Concatenate(patch, {image[3]}).num_elements();
  context.AddOutput(context.dtype(0), SlidingOf(context).OutputShape(image, patch, depth));
}

void ExtractPatches(KernelContext& context) {
  const Tensor& image = context.input(0);
  const kernels::Window window = SlidingOf(context).Over(image.shape(), PatchShape(context));
  Tensor& output = context.AllocateOutput(0);
  const int64_t pixel_bytes = image.dim(3) * SizeOf(image.dtype());
  const int64_t patch_bytes = window.taps() * pixel_bytes;
  const auto copy_run = [&](const kernels::WindowRun& run) {
    std::byte* const patches = output.mutable_data() + run.output * patch_bytes;
    if (run.live_taps() < window.taps()) std::memset(patches, 0, run.count * patch_bytes);
    ForEachStretch(window, run, pixel_bytes, pixel_bytes, patch_bytes,
                   [&](int64_t from, int64_t to, int64_t bytes) {
                     std::memcpy(patches + to, image.data() + from, bytes);
                   });
  };
  context.workspace().ForEachRange(
      output.bytes() / patch_bytes, 10 + 0.1 * patch_bytes, 1,
      [&](int64_t begin, int64_t end) { window.ForEachRun(begin, end, copy_run); });
}

// What a dilation op makes: the result, or the gradient of one of its first two inputs.
enum Dilated { kImageGradient, kFilterGradient, kResult };

void InferDilation(Dilated what, InferContext& context) {
  const Shape image = context.ShapeOfRank(0, 4);
  RequireInputShape(context, 1, "filter", {kUnknownDim, kUnknownDim, image[3]});
  const Shape filter = context.ShapeOfRank(1, 3);
  const Shape result = SlidingOf(context).OutputShape(image, Subshape(filter, 0, 2), image[3]);
  if (what != kResult) RequireInputShape(context, 2, "out_backprop", result);
  context.AddOutput(context.dtype(0), std::array{image, filter, result}[what]);
}

// The first largest sum of a pixel and a tap, in one channel of one window.
template <class T>
struct Peak {
  T height = std::numeric_limits<T>::lowest();
  std::array<int64_t, 2> places;  // In the image and the filter.
};

template <class T>
Peak<T> FindPeak(const T* image, const T* filter, int64_t channels, const kernels::Window& window,
                 const kernels::WindowRun& run, int64_t index, int64_t channel) {
  const kernels::WindowAxis& axis = window.axes.back();
  const auto places = [&](int64_t pixel, int64_t tap) {
    return std::array{(pixel + index * axis.stride) * channels + channel, tap * channels + channel};
  };
  Peak<T> peak{.places = places(run.input, run.tap)};
  window.ForEachLine(run, [&](int64_t pixel, int64_t tap) {
    for (int64_t k = 0; k < run.taps.back(); ++k) {
      const auto at = places(pixel + k * axis.dilation, tap + k);
      if (const T sum = image[at[0]] + filter[at[1]]; sum > peak.height) peak = {sum, at};
    }
  });
  return peak;
}

template <class T>
void Dilate(Dilated what, KernelContext& context) {
  const Tensor& image = context.input(0);
  const Tensor& filter = context.input(1);
  const kernels::Window window =
      SlidingOf(context).Over(image.shape(), Subshape(filter.shape(), 0, 2));
  const int64_t channels = image.dim(3);
  Tensor& output = context.AllocateOutput(0);
  T* const to = output.mutable_data<T>();
  if (what != kResult) kernels::SetToZero(output, context.workspace());
  const auto visit = [&](const kernels::WindowRun& run) {
    for (int64_t i = 0; i < run.count; ++i) {
      for (int64_t c = 0, at = (run.output + i) * channels; c < channels; ++c, ++at) {
        const Peak<T> peak =
            FindPeak(image.data<T>(), filter.data<T>(), channels, window, run, i, c);
        if (what == kResult) {
          to[at] = peak.height;
        } else if (run.live_taps() > 0) {
          to[peak.places[what]] += context.input(2).data<T>()[at];
        }
      }
    }
  };
  // The sums of a gradient overlap.
  const kernels::Workspace workspace =
      what == kResult ? context.workspace() : context.workspace().Serial();
  workspace.ForEachRange(image.dim(0) * window.outputs(), 1.0 * filter.size(), 1,
                         [&](int64_t begin, int64_t end) { window.ForEachRun(begin, end, visit); });
}

OpDef DilationOp(std::string_view name, std::string_view doc, Dilated what) {
  OpDef op{.name = name,
           .doc = doc,
           .inputs = {{"input", kFloats, kT}, {"filter", kFloats, kT}},
           .attrs = {&kWindowStrides, &kRates, &kPadding},
           .traits = kWidens,
           .infer = [what](InferContext& context) { InferDilation(what, context); },
           .kernel =
               [what](KernelContext& context) {
                 Dispatch<float, double>(context.input(0).dtype(),
                                         [&]<class T>(T) { Dilate<T>(what, context); });
               }};
  if (what != kResult) op.inputs.push_back({"out_backprop", kFloats, kT});
  return op;
}

const RegisterOps kOps{
    {.name = "ExtractImagePatches",
     .doc = "Each window's pixels side by side in the channels, with zeros for the padding.",
     .inputs = {{"images", kNumbers | kBools}},
     .outputs = {"patches"},
     .attrs = {&kPatchSizes, &kWindowStrides, &kRates, &kPadding},
     .infer = InferPatches,
     .kernel = ExtractPatches},
    DilationOp("Dilation2D", "The largest sum of a pixel and its tap in each window.", kResult),
    DilationOp("Dilation2DBackpropInput", "The gradient of Dilation2D's input.", kImageGradient),
    DilationOp("Dilation2DBackpropFilter", "The gradient of Dilation2D's filter.", kFilterGradient),
};

}  // namespace
}  // namespace graphd::runtime
