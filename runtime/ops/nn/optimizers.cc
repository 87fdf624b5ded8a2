// The steps of optimisers. Each changes a variable and its slots together, atomically.

#include "runtime/ops/nn/optimizer_rules.h"

namespace graphd::runtime {
namespace {

using enum kernels::UpdateRule;
using Settings = kernels::UpdateSettings;

constexpr UpdateInput kGrad{.name = "grad", .role = UpdateInput::kGradient};
constexpr UpdateInput kRows{.name = "indices", .role = UpdateInput::kIndices};
constexpr UpdateInput kRate{"lr", &Settings::rate};
constexpr UpdateInput kAlpha{"alpha", &Settings::rate};
constexpr UpdateInput kInertia{"momentum", &Settings::momentum};
constexpr UpdateInput kEpsilon{"epsilon", &Settings::epsilon};
constexpr UpdateInput kRho{"rho", &Settings::beta2};
constexpr UpdateInput kBeta{"beta", &Settings::beta1};
constexpr UpdateInput kBeta1{"beta1", &Settings::beta1};
constexpr UpdateInput kBeta2{"beta2", &Settings::beta2};
constexpr UpdateInput kBeta1Power{"beta1_power", &Settings::beta1_power};
constexpr UpdateInput kBeta2Power{"beta2_power", &Settings::beta2_power};
constexpr UpdateInput kL1{"l1", &Settings::l1};
constexpr UpdateInput kL2{"l2", &Settings::l2};
constexpr UpdateInput kShrinkage{"l2_shrinkage", &Settings::l2_shrinkage};
constexpr UpdateInput kRatePower{"lr_power", &Settings::rate_power};
constexpr UpdateInput kSignDecay{"sign_decay", &Settings::sign_decay};

struct RegisterDense {
  RegisterDense(std::string_view name, std::string_view doc, const Optimizer& optimizer) {
    RegisterOps{DenseOptimizerOp(name, doc, optimizer)};
  }
};

struct RegisterBoth : RegisterDense {
  RegisterBoth(std::string_view name, std::string_view sparse_name, std::string_view doc,
               const Optimizer& optimizer)
      : RegisterDense(name, doc, optimizer) {
    RegisterOps{SparseOptimizerOp(sparse_name, optimizer)};
  }
};

const RegisterDense kDenseOps[] = {
    {"ResourceApplyGradientDescent",
     "var -= alpha * grad.",
     {kGradientDescent, {"var"}, {kAlpha, kGrad}}},
    {"ResourceApplyAdam",
     "A step along the gradient's running mean, over the root of its running mean square.",
     {kAdam,
      {"var", "m", "v"},
      {kBeta1Power, kBeta2Power, kRate, kBeta1, kBeta2, kEpsilon, kGrad},
      &kUseNesterov}},
    {"ResourceApplyAdamWithAmsgrad",
     "Adam with the largest mean square so far.",
     {kAmsgrad,
      {"var", "m", "v", "vhat"},
      {kBeta1Power, kBeta2Power, kRate, kBeta1, kBeta2, kEpsilon, kGrad}}},
    {"ResourceApplyAdaMax",
     "Adam with a decaying maximum in place of the root mean square.",
     {kAdaMax, {"var", "m", "v"}, {kBeta1Power, kRate, kBeta1, kBeta2, kEpsilon, kGrad}}},
    {"ResourceApplyAddSign",
     "var -= lr * (alpha + sign_decay * sign(grad * m)) * grad, where m is the running mean.",
     {kAddSign, {"var", "m"}, {kRate, {"alpha", &Settings::sign_base}, kSignDecay, kBeta, kGrad}}},
    {"ResourceApplyPowerSign",
     "var -= lr * exp(logbase * sign_decay * sign(grad * m)) * grad, where m is the running mean.",
     {kPowerSign,
      {"var", "m"},
      {kRate, {"logbase", &Settings::sign_base}, kSignDecay, kBeta, kGrad}}},
};

const RegisterBoth kDenseAndSparseOps[] = {
    {"ResourceApplyProximalGradientDescent",
     "ResourceSparseApplyProximalGradientDescent",
     "Gradient descent, then the shrinking that l1 and l2 penalties call for.",
     {kProximalGradientDescent, {"var"}, {kAlpha, kL1, kL2, kGrad, kRows}}},
    {"ResourceApplyMomentum",
     "ResourceSparseApplyMomentum",
     "accum = accum * momentum + grad; var -= lr * accum.",
     {kMomentum, {"var", "accum"}, {kRate, kGrad, kRows, kInertia}, &kUseNesterov}},
    {"ResourceApplyKerasMomentum",
     "ResourceSparseApplyKerasMomentum",
     "accum = accum * momentum - lr * grad; var += accum.",
     {kKerasMomentum, {"var", "accum"}, {kRate, kGrad, kRows, kInertia}, &kUseNesterov}},
    {"ResourceApplyAdagrad",
     "ResourceSparseApplyAdagrad",
     "accum += grad * grad; var -= lr * grad / sqrt(accum).",
     {kAdagrad, {"var", "accum"}, {kRate, kGrad, kRows}, &kUpdateSlots}},
    {"ResourceApplyAdagradV2",
     "ResourceSparseApplyAdagradV2",
     "accum += grad * grad; var -= lr * grad / (sqrt(accum) + epsilon).",
     {kAdagrad, {"var", "accum"}, {kRate, kEpsilon, kGrad, kRows}, &kUpdateSlots}},
    {"ResourceApplyProximalAdagrad",
     "ResourceSparseApplyProximalAdagrad",
     "Adagrad, then the shrinking that l1 and l2 penalties call for.",
     {kProximalAdagrad, {"var", "accum"}, {kRate, kL1, kL2, kGrad, kRows}}},
    {"ResourceApplyAdagradDA",
     "ResourceSparseApplyAdagradDA",
     "Dual averaging: the weights follow from the sums of all gradients and of their squares.",
     {kAdagradDA,
      {"var", "gradient_accumulator", "gradient_squared_accumulator"},
      {kGrad, kRows, kRate, kL1, kL2, {"global_step", &Settings::step}}}},
    {"ResourceApplyAdadelta",
     "ResourceSparseApplyAdadelta",
     "A step scaled by the root mean square of past steps over that of past gradients.",
     {kAdadelta, {"var", "accum", "accum_update"}, {kRate, kRho, kEpsilon, kGrad, kRows}}},
    {"ResourceApplyRMSProp",
     "ResourceSparseApplyRMSProp",
     "Momentum on the gradient over the root of its running mean square.",
     {kRmsProp, {"var", "ms", "mom"}, {kRate, kRho, kInertia, kEpsilon, kGrad, kRows}}},
    {"ResourceApplyCenteredRMSProp",
     "ResourceSparseApplyCenteredRMSProp",
     "Momentum on the gradient over its running deviation.",
     {kCenteredRmsProp,
      {"var", "mg", "ms", "mom"},
      {kRate, kRho, kInertia, kEpsilon, kGrad, kRows}}},
    {"ResourceApplyFtrl",
     "ResourceSparseApplyFtrl",
     "Follow the regularised leader.",
     {kFtrl,
      {"var", "accum", "linear"},
      {kGrad, kRows, kRate, kL1, kL2, kRatePower},
      &kMultiplyLinearByRate}},
    {"ResourceApplyFtrlV2",
     "ResourceSparseApplyFtrlV2",
     "Follow the regularised leader, with an l2 penalty in the loss too.",
     {kFtrl,
      {"var", "accum", "linear"},
      {kGrad, kRows, kRate, kL1, kL2, kShrinkage, kRatePower},
      &kMultiplyLinearByRate}},
};

}  // namespace
}  // namespace graphd::runtime
