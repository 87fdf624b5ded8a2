#include "runtime/kernels/elementwise/special_loops.h"

#include "runtime/kernels/linalg/eigen_hooks.h"
// The hooks come first.
#include <numbers>
#include <unsupported/Eigen/SpecialFunctions>

namespace graphd::kernels {
namespace {

namespace special = Eigen::numext;

template <class T, class Fn>
void Run(const MapRun& run) {
  const auto input = [&](int index, int64_t i) -> double {
    return static_cast<const T*>(run.inputs[index])[run.repeats[index] ? 0 : i];
  };
  for (int64_t i = 0; i < run.count; ++i) {
    if constexpr (std::is_invocable_v<Fn, double>) {
      static_cast<T*>(run.output)[i] = static_cast<T>(Fn()(input(0, i)));
    } else if constexpr (std::is_invocable_v<Fn, double, double, double>) {
      static_cast<T*>(run.output)[i] = static_cast<T>(Fn()(input(0, i), input(1, i), input(2, i)));
    } else {
      static_cast<T*>(run.output)[i] = static_cast<T>(Fn()(input(0, i), input(1, i)));
    }
  }
}

template <class Fn>
MapLoop LoopOf(DType dtype, Fn) {
  MapLoop loop;
  Dispatch<float, double>(dtype, [&]<class T>(T) {
    loop = {Run<T, Fn>, std::is_invocable_v<Fn, double> ? 20.0 : 200.0};
  });
  return loop;
}

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

double Ndtri(double p) { return p >= 0 && p <= 1 ? special::ndtri(p) : kNan; }

double Digamma(double x) {
  return x == 0 ? -std::numeric_limits<double>::infinity() : special::digamma(x);
}

double Erfinv(double x) {
  // Adding a half would round away the digits of a small number.
  if (std::abs(x) < 1e-4)
    return x * (1 + std::numbers::pi / 12 * x * x) / (2 * std::numbers::inv_sqrtpi);
  return std::copysign(Ndtri(0.5 - 0.5 * std::abs(x)), x) / std::numbers::sqrt2;
}

double Zeta(double x, double q) {
  // The series takes a term for each unit below zero.
  constexpr double kLowest = -10'000;
  Require(!(q < kLowest) || q == std::floor(q), kUnsupported, "q must not be below {}, got {}",
          kLowest, q);
  return special::zeta(x, q);
}

double Polygamma(double n, double x) {
  if (n != std::floor(n) || n < 0) return kNan;
  if (n == 0) return Digamma(x);
  return (std::fmod(n, 2) == 0 ? -1 : 1) * std::tgamma(n + 1) * Zeta(n + 1, x);
}

}  // namespace

MapLoop FindLoop(SpecialFn fn, DType dtype) {
  switch (fn) {
    case SpecialFn::kErfc:
      if (dtype == DType::kFloat32) return FindFloatErfcLoop();
      return LoopOf(dtype, [](double x) { return std::erfc(x); });
    case SpecialFn::kErfinv:
      return LoopOf(dtype, [](double x) { return Erfinv(x); });
    case SpecialFn::kNdtri:
      return LoopOf(dtype, [](double x) { return Ndtri(x); });
    case SpecialFn::kLgamma:
      return LoopOf(dtype, [](double x) { return special::lgamma(x); });
    case SpecialFn::kDigamma:
      return LoopOf(dtype, [](double x) { return Digamma(x); });
    case SpecialFn::kPolygamma:
      return LoopOf(dtype, [](double n, double x) { return Polygamma(n, x); });
    case SpecialFn::kZeta:
      return LoopOf(dtype, [](double x, double q) { return Zeta(x, q); });
    case SpecialFn::kIgamma:
      return LoopOf(dtype, [](double a, double x) { return special::igamma(a, x); });
    case SpecialFn::kIgammac:
      return LoopOf(dtype, [](double a, double x) { return special::igammac(a, x); });
    case SpecialFn::kIgammaGradA:
      return LoopOf(dtype, [](double a, double x) { return special::igamma_der_a(a, x); });
    case SpecialFn::kRandomGammaGrad:
      return LoopOf(dtype,
                    [](double a, double x) { return special::gamma_sample_der_alpha(a, x); });
    case SpecialFn::kBetainc:
      return LoopOf(dtype, [](double a, double b, double x) { return special::betainc(a, b, x); });
  }
  return {};
}

}  // namespace graphd::kernels
