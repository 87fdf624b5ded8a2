#include "runtime/kernels/elementwise/special_scalars.h"

#include "runtime/kernels/linalg/eigen_hooks.h"
// The hooks come first.
#include <numbers>
#include <unsupported/Eigen/SpecialFunctions>

namespace graphd::kernels {
namespace {

namespace special = Eigen::numext;

template <class T, SpecialFn kFn>
void Run(const MapRun& run) {
  for (int64_t i = 0; i < run.count; ++i) {
    double x[kMaxMapInputs] = {};
    for (int k = 0; k < NumInputs(kFn); ++k)
      x[k] = static_cast<const T*>(run.inputs[k])[run.repeats[k] ? 0 : i];
    static_cast<T*>(run.output)[i] = static_cast<T>(Compute(kFn, x[0], x[1], x[2]));
  }
}

template <class T, size_t... kFns>
auto RunOf(SpecialFn fn, std::index_sequence<kFns...>) {
  return std::array{Run<T, static_cast<SpecialFn>(kFns)>...}[static_cast<size_t>(fn)];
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
  // A pole of even order, where Eigen would convert x to an integer that cannot hold it.
  if (x >= 0x1p63 && q <= 0 && q == std::floor(q)) return std::numeric_limits<double>::infinity();
  return special::zeta(x, q);
}

double Polygamma(double n, double x) {
  if (n != std::floor(n) || n < 0) return kNan;
  if (n == 0) return Digamma(x);
  return (std::fmod(n, 2) == 0 ? -1 : 1) * std::tgamma(n + 1) * Zeta(n + 1, x);
}

}  // namespace

double Compute(SpecialFn fn, double x, double y, double z) {
  switch (fn) {
    case SpecialFn::kErfc:
      return std::erfc(x);
    case SpecialFn::kErfinv:
      return Erfinv(x);
    case SpecialFn::kNdtri:
      return Ndtri(x);
    case SpecialFn::kLgamma:
      return special::lgamma(x);
    case SpecialFn::kDigamma:
      return Digamma(x);
    case SpecialFn::kPolygamma:
      return Polygamma(x, y);
    case SpecialFn::kZeta:
      return Zeta(x, y);
    case SpecialFn::kIgamma:
      return special::igamma(x, y);
    case SpecialFn::kIgammac:
      return special::igammac(x, y);
    case SpecialFn::kIgammaGradA:
      return special::igamma_der_a(x, y);
    case SpecialFn::kRandomGammaGrad:
      return special::gamma_sample_der_alpha(x, y);
    case SpecialFn::kBetainc:
      return special::betainc(x, y, z);
  }
  return kNan;
}

MapLoop FindScalarLoop(SpecialFn fn, DType dtype) {
  constexpr std::make_index_sequence<static_cast<size_t>(SpecialFn::kBetainc) + 1> kAll;
  MapLoop loop{.nanoseconds_each = NumInputs(fn) == 1 ? 20.0 : 200.0};
  Dispatch<float, double>(dtype, [&]<class T>(T) { loop.run = RunOf<T>(fn, kAll); });
  return loop;
}

}  // namespace graphd::kernels
