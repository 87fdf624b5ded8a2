// Matrix products together with what surrounds them. Only the passes of a plan make these.

#include <map>

#include "runtime/kernels/products/attention.h"
#include "runtime/kernels/products/fused_matmul.h"
#include "runtime/kernels/products/rotary.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/matrix_rules.h"

namespace graphd::runtime {
namespace {

constexpr TypeSet kWideFloats{DType::kFloat32, DType::kFloat64};
constexpr unsigned kOperand = kT | kStrided;

const Attr<bool> kTransposeA{"transpose_a", false};
const Attr<bool> kTransposeB{"transpose_b", false};
const Attr<bool> kHasBias{"has_bias", false};
const Attr<std::string> kActivation{"activation", ""};
// The node of the product itself, which is to blame if its operands do not fit.
const Attr<std::string> kProductNode{"product_node"};
const Attr<std::string> kProductOp{"product_op"};
const Attr<bool> kZeroesNan{"zeroes_nan", false};
const Attr<double> kScale{"scale", 1.0};

Shape ShapeOfProduct(const InferContext& context) {
  try {
    return ProductShape(context, context.attr(kTransposeA), context.attr(kTransposeB));
  } catch (const Error& error) {
    throw error.AtNode(context.attr(kProductNode), context.attr(kProductOp));
  }
}

Shape BroadcastWithInputsFrom(const InferContext& context, int first, Shape shape) {
  for (int i = first; i < context.num_inputs(); ++i) shape = Broadcast(shape, context.shape(i));
  return shape;
}

void InferFusedMatMul(InferContext& context) {
  context.AddOutput(context.dtype(0), BroadcastWithInputsFrom(context, 2, ShapeOfProduct(context)));
}

void InferAttention(InferContext& context) {
  const Shape scores = BroadcastWithInputsFrom(context, 3, ShapeOfProduct(context));
  scores.Validate();
  context.RequireRankAtLeast(2, 2);
  context.AddOutput(context.dtype(0), ProductShape(scores, false, context.shape(2), false));
}

std::optional<kernels::UnaryFn> ActivationNamed(std::string_view name) {
  using enum kernels::UnaryFn;
  static const std::map<std::string_view, kernels::UnaryFn> activations = {{"Relu", kRelu},
                                                                           {"Tanh", kTanh},
                                                                           {"Sigmoid", kSigmoid},
                                                                           {"Gelu", kGelu},
                                                                           {"GeluTanh", kGeluTanh}};
  return name.empty() ? std::nullopt : std::optional(activations.at(name));
}

const Tensor* OptionalInput(const KernelContext& context, int index) {
  return index < context.num_inputs() ? &context.input(index) : nullptr;
}

void FusedMatMul(KernelContext& context) {
  const bool has_bias = context.attr(kHasBias);
  const kernels::ProductSteps steps{.bias = has_bias ? &context.input(2) : nullptr,
                                    .activation = ActivationNamed(context.attr(kActivation)),
                                    .residual = OptionalInput(context, has_bias ? 3 : 2)};
  kernels::FusedMatMul(MatricesOf(context, 0, kTransposeA), MatricesOf(context, 1, kTransposeB),
                       steps, context.AllocateOutput(0), context.workspace());
}

void Attention(KernelContext& context) {
  const Tensor queries = MatricesOf(context, 0, kTransposeA);
  const Tensor keys = MatricesOf(context, 1, kTransposeB);
  context.SetOutput(0,
                    kernels::Attention({queries, keys, context.input(2), OptionalInput(context, 3),
                                        context.attr(kScale), context.attr(kZeroesNan)},
                                       context.output_shape(0), context.workspace()));
}

void Rotary(KernelContext& context) {
  kernels::Rotary(context.input(0), context.input(1), context.input(2), context.AllocateOutput(0),
                  context.workspace());
}

const RegisterOps kOps{
    {.name = "_FusedMatMul",
     .doc = "activation(a b + bias) + residual; the addends are the bias, the residual or both.",
     .inputs = {{"a", kWideFloats, kOperand},
                {"b", kWideFloats, kOperand},
                {"addends", kWideFloats, kOperand | kList}},
     .attrs = {&kTransposeA, &kTransposeB, &kProductNode, &kProductOp, &kHasBias, &kActivation},
     .infer = InferFusedMatMul,
     .kernel = FusedMatMul},
    {.name = "_Attention",
     .doc = "softmax(scale a b + mask) values; there is one mask or none.",
     .inputs = {{"a", kWideFloats, kOperand},
                {"b", kWideFloats, kOperand},
                {"values", kWideFloats, kOperand},
                {"mask", kWideFloats, kOperand | kList}},
     .attrs = {&kTransposeA, &kTransposeB, &kProductNode, &kProductOp, &kScale, &kZeroesNan},
     .infer = InferAttention,
     .kernel = Attention},
    {.name = "_Rotary",
     .doc = "Turns each element in the first half of x's last axis, with its twin in the second.",
     .inputs = {{"x", kWideFloats, kOperand},
                {"cosine", kWideFloats, kOperand},
                {"sine", kWideFloats, kOperand}},
     .infer =
         [](InferContext& context) {
           context.AddOutput(context.dtype(0),
                             BroadcastWithInputsFrom(context, 1, context.shape(0)));
         },
     .kernel = Rotary},
};

}  // namespace
}  // namespace graphd::runtime
