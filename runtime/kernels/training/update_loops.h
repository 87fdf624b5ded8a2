#pragma once

#include <array>
#include <cstdint>

// The arithmetic of the optimisers, for float and double.
namespace graphd::kernels {

// After each rule, the slots that follow the weights in its state.
enum class UpdateRule {
  kGradientDescent,
  kProximalGradientDescent,
  kMomentum,         // The velocity, in units of the gradient.
  kKerasMomentum,    // The velocity, in units of the weights.
  kAdagrad,          // The sum of squares.
  kProximalAdagrad,  // The sum of squares.
  kAdagradDA,        // The sum, the sum of squares.
  kAdadelta,         // The mean square of gradients, that of steps.
  kRmsProp,          // The mean square, the velocity.
  kCenteredRmsProp,  // The mean, the mean square, the velocity.
  kAdam,             // The mean, the mean square.
  kAmsgrad,          // The mean, the mean square, the largest of those so far.
  kAdaMax,           // The mean, the decaying maximum.
  kFtrl,             // The sum of squares, the linear term.
  kAddSign,          // The mean.
  kPowerSign,        // The mean.
};

inline constexpr int kMaxUpdatedTensors = 4;

// A rule reads those that it has.
struct UpdateSettings {
  double rate = 0;
  double momentum = 0;
  double epsilon = 0;
  double beta1 = 0;  // How much of the mean is kept at each step.
  double beta2 = 0;  // The same for the mean square.
  double beta1_power = 0;
  double beta2_power = 0;
  double l1 = 0;
  double l2 = 0;
  double l2_shrinkage = 0;
  double rate_power = 0;
  double step = 0;
  double sign_base = 0;
  double sign_decay = 0;
  bool nesterov = false;
  bool update_slots = true;
  bool linear_has_rate = false;
};

// `count` adjacent elements of each tensor.
struct UpdateRun {
  std::array<void*, kMaxUpdatedTensors> state;
  const void* gradient;
  int64_t count;
};

template <class T>
void RunUpdate(UpdateRule rule, const UpdateSettings& settings, const UpdateRun& run);

}  // namespace graphd::kernels
