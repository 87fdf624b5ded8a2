// The part of a recurrent layer that must go step by step. The inputs' products come beforehand.

#include "runtime/kernels/recurrent/recurrent.h"

#include "runtime/graph/kernel_context.h"

namespace graphd::runtime {
namespace {

using kernels::Cell;
using kernels::UnaryFn;

enum Input { kProjected, kWeights, kExtra, kState, kLengths };

const Attr<std::string> kCell{"cell"};
const Attr<std::vector<std::string>> kActivations{"activations"};
const Attr<bool> kReverse{"reverse", false};
const Attr<bool> kCouplesGates{"couples_gates", false};
const Attr<double> kClip{"clip", std::numeric_limits<double>::infinity()};

Cell CellNamed(std::string_view name) {
  if (name == "rnn") return Cell::kPlain;
  if (name == "gru") return Cell::kGru;
  if (name == "gru_reset_after") return Cell::kGruResetAfter;
  Require(name == "lstm", kBadAttribute, "cell must be rnn, gru, gru_reset_after or lstm, got '{}'",
          name);
  return Cell::kLstm;
}

UnaryFn ActivationNamed(std::string_view name) {
  if (name == "Sigmoid") return UnaryFn::kSigmoid;
  if (name == "Tanh") return UnaryFn::kTanh;
  if (name == "Relu") return UnaryFn::kRelu;
  Require(name == "Softplus", kUnsupported,
          "activations may be Sigmoid, Tanh, Relu or Softplus, got '{}'", name);
  return UnaryFn::kSoftplus;
}

std::vector<UnaryFn> ActivationsNamed(const std::vector<std::string>& names) {
  std::vector<UnaryFn> activations(names.size());
  std::ranges::transform(names, activations.begin(), ActivationNamed);
  return activations;
}

Shape Fitted(const InferContext& context, Input input, const Shape& expected) {
  std::optional<Shape> shape = Merge(context.shape(input), expected);
  Require(shape.has_value(), kShapeMismatch, "input {} must be of shape {}, got {}",
          static_cast<int>(input), expected, context.shape(input));
  return *std::move(shape);
}

void InferRecurrent(InferContext& context) {
  constexpr int64_t kAny = kUnknownDim;
  const Cell cell = CellNamed(context.attr(kCell));
  const int64_t count = std::ssize(ActivationsNamed(context.attr(kActivations)));
  const int64_t directions = count == ActivationsOf(cell) ? 1 : 2;
  Require(count == directions * ActivationsOf(cell), kBadAttribute,
          "expected {} activations for each of 1 or 2 directions, got {}", ActivationsOf(cell),
          count);
  Require(context.attr(kClip) >= 0, kBadAttribute, "clip must not be negative, got {}",
          context.attr(kClip));
  const Shape projected =
      Fitted(context, kProjected, {kAny, kAny, directions, GatesOf(cell), kAny});
  const Shape state = Fitted(context, kState, {2, directions, projected[1], projected[4]});
  const int64_t batch = state[2];
  const int64_t units = state[3];
  Fitted(context, kWeights, {directions, GatesOf(cell), units, units});
  Fitted(context, kLengths, {batch});
  if (cell == Cell::kGruResetAfter || !context.shape(kExtra).Admits({0})) {
    Fitted(context, kExtra, {directions, 3, units});
  }
  context.AddOutput(context.dtype(0), {projected[0], batch, directions, units});
  context.AddOutput(context.dtype(0), state);
}

void Recurrent(KernelContext& context) {
  const int64_t steps = context.input(kProjected).dim(0);
  for (const int64_t length : context.input(kLengths).values<int64_t>()) {
    Require(length >= 0 && length <= steps, kBadValue, "lengths must be from 0 to {}, got {}",
            steps, length);
  }
  const std::vector<UnaryFn> activations = ActivationsNamed(context.attr(kActivations));
  Tensor state = context.TakeWritableInput(kState);
  kernels::RunRecurrent(
      {CellNamed(context.attr(kCell)), context.input(kProjected), context.input(kWeights),
       context.input(kExtra), context.input(kLengths), activations, context.attr(kReverse),
       context.attr(kCouplesGates), context.attr(kClip)},
      state, context.AllocateOutput(0), context.workspace());
  context.SetOutput(1, std::move(state));
}

const RegisterOps kOps{
    {.name = "Recurrent",
     .doc = "Runs an rnn, gru, gru_reset_after or lstm cell over [steps, batch, directions, gates, "
            "units].",
     .inputs = {{"projected", kFloats, kT},
                {"weights", kFloats, kT},
                {"extra", kFloats, kT},
                {"state", kFloats, kT},
                {"lengths", {DType::kInt64}}},
     .outputs = {"outputs", "final_state"},
     .attrs = {&kCell, &kActivations, &kReverse, &kCouplesGates, &kClip},
     .traits = kWidens,
     .infer = InferRecurrent,
     .kernel = Recurrent},
};

}  // namespace
}  // namespace graphd::runtime
