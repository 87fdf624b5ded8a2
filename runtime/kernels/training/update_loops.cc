#include "runtime/kernels/training/update_loops.h"

#include <cmath>
#include <limits>
#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/training/update_loops.cc"
#include <hwy/foreach_target.h>

#include "runtime/kernels/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {
namespace {

// Each rule is a function of one vector of gradients `g`, weights `w` and slots.
template <class T>
class Updater {
 public:
  Updater(const UpdateSettings& settings, const UpdateRun& run) : s_(settings), run_(run) {}

  void Run(UpdateRule rule) const {
    using enum UpdateRule;
    switch (rule) {
      case kGradientDescent:
        return Each<0>([&](V g, V& w) HWY_ATTR { w = w - g * All(s_.rate); });
      case kProximalGradientDescent:
        return Each<0>([&](V g, V& w) HWY_ATTR { w = ProximalStep(w, g, All(s_.rate)); });
      case kMomentum:
        return Each<0, 1>([&](V g, V& w, V& velocity)
                              HWY_ATTR { w = w - Accelerate(velocity, g) * All(s_.rate); });
      case kKerasMomentum:
        return Each<0, 1>([&](V g, V& w, V& velocity)
                              HWY_ATTR { w = w + Accelerate(velocity, g * All(-s_.rate)); });
      case kAdagrad:
        return Each<0, 1>([&](V g, V& w, V& squares) HWY_ATTR {
          if (s_.update_slots) squares = squares + g * g;
          w = w - g * All(s_.rate) / (hn::Sqrt(squares) + All(s_.epsilon));
        });
      case kProximalAdagrad:
        return Each<0, 1>([&](V g, V& w, V& squares) HWY_ATTR {
          squares = squares + g * g;
          w = ProximalStep(w, g, All(s_.rate) / hn::Sqrt(squares));
        });
      case kAdagradDA:
        return Each<0, 1, 2>([&](V g, V& w, V& sum, V& squares) HWY_ATTR {
          sum = sum + g;
          squares = squares + g * g;
          w = All(-s_.rate) * Shrink(sum, All(s_.step * s_.l1)) /
              (All(s_.l2 * s_.step * s_.rate) + hn::Sqrt(squares));
        });
      case kAdadelta:
        return Each<0, 1, 2>([&](V g, V& w, V& square, V& step_square) HWY_ATTR {
          Average(square, g * g, s_.beta2);
          const V step = g * hn::Sqrt((step_square + All(s_.epsilon)) / (square + All(s_.epsilon)));
          Average(step_square, step * step, s_.beta2);
          w = w - step * All(s_.rate);
        });
      case kRmsProp:
        return Each<0, 1, 2>([&](V g, V& w, V& square, V& velocity) HWY_ATTR {
          Average(square, g * g, s_.beta2);
          w = w - Accelerate(velocity, RmsStep(g, square));
        });
      case kCenteredRmsProp:
        return Each<0, 1, 2, 3>([&](V g, V& w, V& mean, V& square, V& velocity) HWY_ATTR {
          Average(mean, g, s_.beta2);
          Average(square, g * g, s_.beta2);
          w = w - Accelerate(velocity, RmsStep(g, square - mean * mean));
        });
      case kAdam:
        return Each<0, 1, 2>([&, rate = AdamRate()](V g, V& w, V& mean, V& square) HWY_ATTR {
          Average(mean, g, s_.beta1);
          Average(square, g * g, s_.beta2);
          V direction = mean;
          if (s_.nesterov) Average(direction, g, s_.beta1);
          w = w - direction * All(rate) / (hn::Sqrt(square) + All(s_.epsilon));
        });
      case kAmsgrad:
        return Each<0, 1, 2, 3>(
            [&, rate = AdamRate()](V g, V& w, V& mean, V& square, V& largest) HWY_ATTR {
              Average(mean, g, s_.beta1);
              Average(square, g * g, s_.beta2);
              largest = hn::Max(largest, square);
              w = w - mean * All(rate) / (hn::Sqrt(largest) + All(s_.epsilon));
            });
      case kAdaMax:
        return Each<0, 1, 2>([&, rate = AdamRate()](V g, V& w, V& mean, V& largest) HWY_ATTR {
          Average(mean, g, s_.beta1);
          largest = hn::Max(largest * All(s_.beta2), hn::Abs(g));
          w = w - mean * All(rate) / (largest + All(s_.epsilon));
        });
      case kFtrl:
        return Ftrl();
      case kAddSign:
        return BySign(s_.sign_base - s_.sign_decay, s_.sign_base, s_.sign_base + s_.sign_decay);
      case kPowerSign:
        return BySign(std::exp(-s_.sign_base * s_.sign_decay), 1,
                      std::exp(s_.sign_base * s_.sign_decay));
    }
  }

 private:
  using D = hn::ScalableTag<T>;
  using V = hn::Vec<D>;

  static HWY_INLINE V All(double number) { return hn::Set(D(), static_cast<T>(number)); }

  // The average of a gradient that stays zero would come to rest on a denormal, and make every
  // later step many times slower.
  static HWY_INLINE V Flushed(V x) {
    return hn::IfThenZeroElse(hn::Abs(x) < All(std::numeric_limits<T>::min()), x);
  }

  template <int... kState, class Rule>
  HWY_INLINE void Each(Rule rule) const {
    ForEachVector(D(), run_.count, [&](int64_t i, auto part) HWY_ATTR {
      V state[] = {part.Load(D(), static_cast<T*>(run_.state[kState]) + i)...};
      rule(part.Load(D(), static_cast<const T*>(run_.gradient) + i), state[kState]...);
      (part.Store(Flushed(state[kState]), D(), static_cast<T*>(run_.state[kState]) + i), ...);
    });
  }

  static HWY_INLINE void Average(V& mean, V x, double kept) {
    mean = mean + (x - mean) * All(1 - kept);
  }

  // Toward zero, but not past it.
  static HWY_INLINE V Shrink(V x, V amount) {
    return hn::IfThenZeroElse(hn::Abs(x) <= amount, x - hn::CopySign(amount, x));
  }

  // Returns the step to take.
  HWY_INLINE V Accelerate(V& velocity, V push) const {
    velocity = velocity * All(s_.momentum) + push;
    return s_.nesterov ? velocity * All(s_.momentum) + push : velocity;
  }

  HWY_INLINE V ProximalStep(V w, V g, V rate) const {
    const V moved = w - g * rate;
    return (s_.l1 > 0 ? Shrink(moved, rate * All(s_.l1)) : moved) / (All(1) + rate * All(s_.l2));
  }

  HWY_INLINE V RmsStep(V g, V variance) const {
    return g * All(s_.rate) / hn::Sqrt(variance + All(s_.epsilon));
  }

  // Makes up for averages that started at zero.
  double AdamRate() const { return s_.rate * std::sqrt(1 - s_.beta2_power) / (1 - s_.beta1_power); }

  HWY_INLINE V FtrlPower(V squares) const {
    if (s_.rate_power == -0.5) return hn::Sqrt(squares);
    return Patch(D(), squares, squares == squares, squares, All(-s_.rate_power),
                 [](T x, T power) { return std::pow(x, power); });
  }

  HWY_INLINE void Ftrl() const {
    const double unit = s_.linear_has_rate ? s_.rate : 1;
    const double per_rate = s_.linear_has_rate ? 1 : 1 / s_.rate;
    Each<0, 1, 2>([&](V g, V& w, V& squares, V& linear) HWY_ATTR {
      const V before = FtrlPower(squares);
      squares = squares + g * g;
      const V after = FtrlPower(squares);
      linear = linear + (g + w * All(2 * s_.l2_shrinkage)) * All(unit) -
               (after - before) * All(per_rate) * w;
      const V excess = Shrink(hn::Neg(linear), All(s_.l1 * unit));
      w = hn::IfThenZeroElse(excess == All(0),
                             excess / (after * All(per_rate) + All(2 * s_.l2 * unit)));
    });
  }

  // The factors of the rate for a gradient whose sign is against its mean's, or with it.
  HWY_INLINE void BySign(double against, double neither, double with) const {
    Each<0, 1>([&](V g, V& w, V& mean) HWY_ATTR {
      Average(mean, g, s_.beta1);
      const V agreement = mean * hn::CopySign(All(1), g);
      const V factor = hn::IfThenElse(agreement < All(0), All(against), All(neither));
      w = w - g * All(s_.rate) * hn::IfThenElse(agreement > All(0), All(with), factor);
    });
  }

  // Copies, which no store can alias.
  const UpdateSettings s_;
  const UpdateRun run_;
};

template <class T>
HWY_FLATTEN void Update(UpdateRule rule, const UpdateSettings& settings, const UpdateRun& run) {
  Updater<T>(settings, run).Run(rule);
}

auto UpdateOfType(bool is_float) { return is_float ? Update<float> : Update<double>; }

}  // namespace
}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphd::kernels {

HWY_EXPORT(UpdateOfType);

template <class T>
void RunUpdate(UpdateRule rule, const UpdateSettings& settings, const UpdateRun& run) {
  HWY_DYNAMIC_DISPATCH(UpdateOfType)(std::is_same_v<T, float>)(rule, settings, run);
}

template void RunUpdate<float>(UpdateRule, const UpdateSettings&, const UpdateRun&);
template void RunUpdate<double>(UpdateRule, const UpdateSettings&, const UpdateRun&);

}  // namespace graphd::kernels
#endif
