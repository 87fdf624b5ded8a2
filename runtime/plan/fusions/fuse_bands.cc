#include "runtime/plan/fusions/fuse_bands.h"

#include "runtime/graph/fused_convolution.h"
#include "runtime/plan/fusions/fuse_convolution.h"

namespace graphd::runtime {
namespace {

constexpr int kImageRank = 4;
// Of a filter that is thin although it has several taps, as a model's first is.
constexpr int64_t kMostThinChannels = 4;

const Shape& FilterOf(const Node& convolution) { return convolution.inputs[1].type().shape; }

// Its shape rule has then seen enough to check the channels.
bool IsKnownLayer(const Node& convolution) {
  const Shape& image = convolution.inputs[0].type().shape;
  return convolution.inputs[1].constant() != nullptr && image.rank() == kImageRank &&
         image[1] != kUnknownDim;
}

bool IsDepthwise(const Node& layer) {
  const auto& earlier = FusedConvolution::Of(layer).earlier;
  const int64_t channels =
      earlier.empty() ? layer.inputs[0].type().shape[1] : earlier.back().filter.dim(0);
  return FilterOf(layer)[1] == 1 && channels > 1;
}

bool IsThin(const Node& layer) {
  const Shape& filter = FilterOf(layer);
  return filter[2] * filter[3] == 1 || filter[1] <= kMostThinChannels;
}

// The fused convolution whose result is just this image, in whichever layout.
const Node* ConvolutionBehind(const Rewriter& rewriter, Endpoint image) {
  const Node* transpose = rewriter.SoleProducer(image, "Transpose");
  if (transpose != nullptr) {
    const Tensor* order = transpose->inputs[1].constant();
    if (order == nullptr || !order->dense() || order->ToInts() != Dims{0, 3, 1, 2}) return nullptr;
    image = transpose->inputs[0];
  }
  const Node* node = rewriter.SoleProducer(image, "_FusedConvolution");
  const bool fits = node != nullptr && node->inputs.size() == 2 &&
                    !FusedConvolution::Of(*node).pool &&
                    FusedConvolution::Of(*node).channels_last == (transpose != nullptr);
  return fits ? node : nullptr;
}

const std::vector<int64_t>& ListOf(const Node& node, std::string_view attr) {
  return std::get<std::vector<int64_t>>(node.AttrNamed(attr));
}

FusedConvolution::Sliding SlidingOf(const Node& node) {
  return {ListOf(node, "strides"), ListOf(node, "dilations"),
          std::get<std::string>(node.AttrNamed("padding")), ListOf(node, "explicit_paddings")};
}

void FusePool(Rewriter& rewriter, const Node& pool) {
  const Node* before = ConvolutionBehind(rewriter, pool.inputs[0]);
  if (before == nullptr || !IsKnownLayer(*before) || !IsThin(*before) ||
      std::get<std::string>(pool.AttrNamed("reduction")) != "max") {
    return;
  }
  FusedConvolution fused = FusedConvolution::Of(*before);
  fused.pool = {Shape(std::span(ListOf(pool, "ksize"))), SlidingOf(pool),
                std::get<bool>(pool.AttrNamed("ceil_mode"))};
  fused.channels_last = false;
  ReplaceWithConvolution(rewriter, *before, before->inputs, std::move(fused));
}

}  // namespace

void FuseBands(Rewriter& rewriter, const Node& last) {
  if (last.Is("Pool")) return FusePool(rewriter, last);
  if (!last.Is("_FusedConvolution") || !IsKnownLayer(last)) return;
  const Node* before = ConvolutionBehind(rewriter, last.inputs[0]);
  if (before == nullptr || !IsKnownLayer(*before)) return;
  FusedConvolution fused = FusedConvolution::Of(last);
  fused.earlier = FusedConvolution::Of(*before).earlier;
  const bool joins = IsDepthwise(last) ? IsThin(*before) && fused.earlier.empty()
                                       : IsThin(last) && IsDepthwise(*before);
  if (!joins) return;
  fused.earlier.push_back(
      {*before->inputs[1].constant(), SlidingOf(*before), FusedConvolution::Of(*before).ending});
  Endpoints inputs = last.inputs;
  inputs[0] = before->inputs[0];
  ReplaceWithConvolution(rewriter, last, std::move(inputs), std::move(fused));
}

}  // namespace graphd::runtime
