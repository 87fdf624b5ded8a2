#include "runtime/plan/fusions/fuse_convolution.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/elementwise/map.h"
#include "runtime/kernels/movement/channels.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/views.h"
#include "runtime/plan/fusions/activations.h"
#include "runtime/plan/fusions/patterns.h"

namespace graphd::runtime {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr int64_t kMostAbsorbedPadding = 1024;

// A convolution and the steps that it has absorbed so far. It absorbs one more at each node.
struct Chain : FusedConvolution::Ending {
  const Node* node;
  Endpoints inputs;
  bool channels_last = false;

  bool clamps() const { return low != -kInfinity || high != kInfinity; }
  bool activates() const { return activation.kind != kernels::Activation::kNone; }
  bool is_affine() const { return inputs.size() == 2 && !clamps() && !activates(); }
};

Tensor Repeated(double number, DType dtype, int64_t count, const kernels::Workspace& workspace) {
  const Tensor scalar = kernels::CastTo(dtype, Tensor::Scalar(number), workspace);
  return kernels::Clone(kernels::BroadcastView(scalar, {count}), workspace);
}

bool MovesChannelsLast(const Node& transpose, const kernels::Workspace& workspace) {
  const Tensor* given = transpose.inputs[1].constant();
  if (given == nullptr || given->size() < 3) return false;
  const Shape order(kernels::Dense(*given, workspace).ToInts());
  Dims axes(order.rank());
  std::iota(axes.begin(), axes.end(), 0);
  return order == kernels::ChannelsLast(Shape(axes));
}

// The pattern that is to absorb `value` has all of its `uses`.
std::optional<Chain> ChainBehind(const Rewriter& rewriter, Endpoint value, int uses = 1) {
  if (rewriter.uses(*value.node) != uses) return std::nullopt;
  if (const Node* fused = rewriter.Producer(value, "_FusedConvolution")) {
    const FusedConvolution& steps = FusedConvolution::Of(*fused);
    return Chain{steps.ending, fused, fused->inputs, steps.channels_last};
  }
  const Node* transpose = rewriter.Producer(value, "Transpose");
  const bool channels_last = transpose && MovesChannelsLast(*transpose, rewriter.workspace());
  if (channels_last) value = transpose->inputs[0];
  const Node* plain = channels_last ? rewriter.SoleProducer(value, "Convolution")
                                    : rewriter.Producer(value, "Convolution");
  const TensorType& type = value.type();
  if (plain == nullptr || !type.shape.has_rank() || type.shape[1] <= 0) return std::nullopt;
  return Chain{{Repeated(1, type.dtype, type.shape[1], rewriter.workspace()),
                Repeated(0, type.dtype, type.shape[1], rewriter.workspace())},
               plain,
               plain->inputs,
               channels_last};
}

// The elements of a finite constant that varies only along the channels of `image`.
std::optional<Tensor> ByChannel(Endpoint operand, const Shape& image, bool channels_last,
                                const kernels::Workspace& workspace) {
  const Tensor* value = operand.constant();
  if (value == nullptr || value->rank() > image.rank()) return std::nullopt;
  const int channel_axis = channels_last ? image.rank() - 1 : 1;
  const int64_t channels = image[channel_axis];
  const int axis = channel_axis - (image.rank() - value->rank());
  const bool has_channels = axis >= 0 && value->dim(axis) == channels && value->size() == channels;
  if (value->size() != 1 && !has_channels) return std::nullopt;
  const Tensor row = kernels::Dense(*value, workspace).Reshaped({value->size()});
  const Tensor wide = kernels::CastTo(DType::kFloat64, row, workspace);
  const auto is_finite = [](double x) { return std::isfinite(x); };
  return std::ranges::all_of(wide.values<double>(), is_finite) ? std::optional(row) : std::nullopt;
}

Tensor Combined(kernels::BinaryFn fn, const Tensor& row, const Tensor& operand,
                const kernels::Workspace& workspace) {
  Tensor result = Tensor::Allocate(row.dtype(), row.shape(), workspace.account());
  kernels::Map(FindLoop(fn, row.dtype()), {&row, &operand}, result, workspace);
  return result;
}

std::optional<Chain> WithOperand(const Rewriter& rewriter, kernels::BinaryFn fn, Endpoint value,
                                 Endpoint operand) {
  std::optional<Chain> chain = ChainBehind(rewriter, value);
  if (!chain || !chain->is_affine()) return std::nullopt;
  const kernels::Workspace& workspace = rewriter.workspace();
  const bool adds = fn == kernels::BinaryFn::kAdd;
  if (const auto row = ByChannel(operand, value.type().shape, chain->channels_last, workspace)) {
    if (!adds) chain->scale = Combined(fn, chain->scale, *row, workspace);
    chain->shift = Combined(fn, chain->shift, *row, workspace);
    return chain;
  }
  if (!adds) return std::nullopt;
  chain->inputs.push_back(operand);
  return chain;
}

std::optional<Chain> WithBounds(const Rewriter& rewriter, Endpoint value, double low, double high) {
  std::optional<Chain> chain = ChainBehind(rewriter, value);
  if (!chain || chain->activates() || std::isnan(low) || std::isnan(high)) return std::nullopt;
  chain->low = std::clamp(chain->low, low, high);
  chain->high = std::clamp(chain->high, low, high);
  return chain;
}

// With a length that is known, and so has been checked.
bool AddsAlongLastAxis(const Node& bias_add) {
  const Shape& image = bias_add.inputs[0].type().shape;
  return std::get<std::string>(bias_add.AttrNamed("data_format")) == "NHWC" && image.has_rank() &&
         image.dims().back() != kUnknownDim && bias_add.inputs[1].type().shape.is_known();
}

std::optional<Chain> ChainEndingAt(const Rewriter& rewriter, const Node& last) {
  if (const std::optional<SpelledActivation> found = ActivationEndingAt(rewriter, last)) {
    std::optional<Chain> chain = ChainBehind(rewriter, found->operand, found->uses);
    if (!chain || chain->activates()) return std::nullopt;
    chain->activation = found->activation;
    return chain;
  }
  if (last.Is("AddV2") || last.Is("Mul")) {
    const auto fn = last.Is("Mul") ? kernels::BinaryFn::kMul : kernels::BinaryFn::kAdd;
    return InEitherOrder(&last,
                         [&](Endpoint a, Endpoint b) { return WithOperand(rewriter, fn, a, b); });
  }
  if (last.Is("BiasAdd") && AddsAlongLastAxis(last)) {
    return WithOperand(rewriter, kernels::BinaryFn::kAdd, last.inputs[0], last.inputs[1]);
  }
  if (last.Is("Relu")) return WithBounds(rewriter, last.inputs[0], 0, kInfinity);
  if (last.Is("Relu6")) return WithBounds(rewriter, last.inputs[0], 0, 6);
  if (!last.Is("Maximum") && !last.Is("Minimum")) return std::nullopt;
  const std::optional<WithScalar> bound = SplitScalar(&last);
  if (!bound) return std::nullopt;
  return last.Is("Maximum") ? WithBounds(rewriter, bound->operand, bound->scalar, kInfinity)
                            : WithBounds(rewriter, bound->operand, -kInfinity, bound->scalar);
}

NamedAttrs WithWindowOf(const Node& convolution, NamedAttrs attrs) {
  for (const AttrSpec* spec : FindOp("Convolution").attrs) {
    if (std::ranges::count(attrs, spec->name, &NamedAttrs::value_type::first) > 0) continue;
    attrs.emplace_back(spec->name, convolution.AttrNamed(spec->name));
  }
  return attrs;
}

// Exporters spell uneven padding as an op of its own.
void AbsorbPadding(Rewriter& rewriter, const Node& convolution) {
  constexpr int kUnpadded = 4;  // Before and after the batch and the channels.
  const Node* pad = rewriter.Producer(convolution.inputs[0], "PadV2");
  if (pad == nullptr || ScalarBeside(pad->inputs[2], pad->inputs[0]) != 0.0) return;
  const Tensor* given = pad->inputs[1].constant();
  const auto& rule = std::get<std::string>(convolution.AttrNamed("padding"));
  if (given == nullptr || given->size() <= kUnpadded || rule.starts_with("SAME")) return;
  const Dims all = kernels::Dense(*given, rewriter.workspace()).ToInts();
  if (std::count(all.begin(), all.begin() + kUnpadded, 0) != kUnpadded) return;
  std::vector<int64_t> paddings(all.begin() + kUnpadded, all.end());
  if (std::ranges::max(paddings) > kMostAbsorbedPadding) return;
  const auto& own = std::get<std::vector<int64_t>>(convolution.AttrNamed("explicit_paddings"));
  for (size_t i = 0; rule == "EXPLICIT" && i < own.size(); ++i) paddings[i] += own[i];
  rewriter.Replace("Convolution", {pad->inputs[0], convolution.inputs[1]},
                   WithWindowOf(convolution, {{"padding", std::string("EXPLICIT")},
                                              {"explicit_paddings", paddings}}));
}

}  // namespace

void FuseConvolution(Rewriter& rewriter, const Node& last) {
  if (last.Is("Convolution")) return AbsorbPadding(rewriter, last);
  const std::optional<Chain> chain = ChainEndingAt(rewriter, last);
  if (!chain) return;
  FusedConvolution fused;
  fused.ending = static_cast<const FusedConvolution::Ending&>(*chain);
  fused.channels_last = chain->channels_last;
  ReplaceWithConvolution(rewriter, *chain->node, chain->inputs, std::move(fused));
}

void ReplaceWithConvolution(Rewriter& rewriter, const Node& window, Endpoints inputs,
                            FusedConvolution fused) {
  const Tensor attr = Tensor::FromResource(std::make_shared<FusedConvolution>(std::move(fused)),
                                           rewriter.workspace().account());
  rewriter.Replace("_FusedConvolution", std::move(inputs), WithWindowOf(window, {{"fused", attr}}));
}

}  // namespace graphd::runtime
