#include <algorithm>
#include <numbers>

#include "runtime/kernels/elementwise/map_loops.h"
#include "runtime/kernels/elementwise/special_scalars.h"
#include "tests/support/numbers.h"
#include "tests/support/vector_targets.h"

namespace graphd::kernels {
namespace {

using testing::Append;
using Exact = long double;

// The whole range, with more where functions bend, overflow and underflow.
template <class T>
std::vector<T> Arguments() {
  std::mt19937_64 random(1);
  std::vector<T> values = testing::SpecialValues<T>();
  Append(values, testing::AnyValues<T>(4001, random));
  for (const double reach : {0.01, 1.0, 2.0, 6.0, 16.0, 40.0, 110.0, 750.0, 1e5, 1e9}) {
    Append(values, testing::ValuesBetween<T>(-reach, reach, 1000, random));
  }
  for (int i = 1; i < 60000; i += 97) values.push_back(i * std::numbers::pi_v<Exact> / 2);
  const T overflow = std::log(std::numeric_limits<T>::max());
  Append(values, {std::nextafter(overflow, T{0}), overflow, std::nextafter(overflow, T{1e9})});
  return values;
}

// `ulps(x)` is the error that is allowed there.
template <class T, class Allowance>
void CheckUlps(auto find_loop, const std::vector<T>& x, const std::vector<T>& y,
               const std::vector<Exact>& exact, Allowance ulps, bool y_repeats = false) {
  testing::ForEachVectorTarget([&] {
    std::vector<T> actual(x.size());
    find_loop().run({{x.data(), y.data()}, {false, y_repeats}, actual.data(), std::ssize(x)});
    std::vector<double> excess(x.size());
    for (size_t i = 0; i < x.size(); ++i) {
      excess[i] = testing::UlpError(actual[i], exact[i]) - ulps(x[i]);
    }
    const size_t worst = std::ranges::max_element(excess) - excess.begin();
    INFO(fmt::format("{} and {} gave {}, not {}", x[worst], y[y_repeats ? 0 : worst], actual[worst],
                     static_cast<T>(exact[worst])));
    CHECK(excess[worst] <= 0);
  });
}

template <class T>
void CheckUnary(UnaryFn fn, auto ulps, Exact (*reference)(Exact)) {
  static const std::vector<T> x = Arguments<T>();
  std::vector<Exact> exact(x.size());
  std::ranges::transform(x, exact.begin(), reference);
  INFO("function " << static_cast<int>(fn));
  CheckUlps([fn] { return FindLoop(fn, DTypeOf<T>()); }, x, x, exact, ulps);
}

auto Within(double ulps) {
  return [ulps](Exact) { return ulps; };
}

Exact Sigmoid(Exact x) { return 1 / (1 + expl(-x)); }

Exact GeluTanhArgument(Exact x) {
  return 2 * sqrtl(2 / std::numbers::pi_v<Exact>) * (x + 0.044715L * x * x * x);
}

TEMPLATE_TEST_CASE("exponentials and logarithms are accurate everywhere", "", float, double) {
  CheckUnary<TestType>(UnaryFn::kExp, Within(1.5), expl);
  CheckUnary<TestType>(UnaryFn::kExpm1, Within(2.5), expm1l);
  CheckUnary<TestType>(UnaryFn::kLog, Within(1.5), logl);
  CheckUnary<TestType>(UnaryFn::kLog1p, Within(2), log1pl);
  CheckUnary<TestType>(UnaryFn::kTanh, Within(3), tanhl);
  CheckUnary<TestType>(UnaryFn::kErf, Within(2), erfl);
}

TEMPLATE_TEST_CASE("activations are accurate everywhere", "", float, double) {
  CheckUnary<TestType>(UnaryFn::kSigmoid, Within(3), Sigmoid);
  CheckUnary<TestType>(UnaryFn::kElu, Within(2.5), [](Exact x) { return x < 0 ? expm1l(x) : x; });
  CheckUnary<TestType>(UnaryFn::kSoftplus, Within(3),
                       [](Exact x) { return x > 1000 ? x : log1pl(expl(x)); });
  // Far into the tail, x multiplies the rounding error of a denormal.
  const auto tail = [](Exact x) { return x < -12 ? std::min(-x, 40.0L) / 2 : 0; };
  CheckUnary<TestType>(
      UnaryFn::kGelu, [&](Exact x) { return 8 + tail(x); },
      [](Exact x) { return x * erfcl(-x / std::numbers::sqrt2_v<Exact>) / 2; });
  // There the exponential also magnifies the rounding of its argument.
  CheckUnary<TestType>(
      UnaryFn::kGeluTanh,
      [](Exact x) { return 4 + (x < 0 ? 3 * std::min(-GeluTanhArgument(x), 750.0L) : 0); },
      [](Exact x) { return x * Sigmoid(GeluTanhArgument(x)); });
}

TEMPLATE_TEST_CASE("trigonometry is accurate everywhere", "", float, double) {
  CheckUnary<TestType>(UnaryFn::kSin, Within(2), sinl);
  CheckUnary<TestType>(UnaryFn::kCos, Within(2), cosl);
  CheckUnary<TestType>(UnaryFn::kTan, Within(4), tanl);
}

TEMPLATE_TEST_CASE("erfc is accurate everywhere", "", float, double) {
  const std::vector<TestType> x = Arguments<TestType>();
  std::vector<Exact> exact(x.size());
  std::ranges::transform(x, exact.begin(), erfcl);
  CheckUlps([] { return FindLoop(SpecialFn::kErfc, DTypeOf<TestType>()); }, x, x, exact, Within(8));
}

TEST_CASE("special functions of floats round what their scalar forms give in double") {
  using enum SpecialFn;
  std::mt19937_64 random(3);
  std::vector<float> x = {0, 1, 2, 1.0000001F, 0.49999997F, 0.99999994F, 1e-44F, INFINITY, NAN};
  std::vector<float> y = {1, 0, -1, 2, INFINITY, NAN, 1, 1, 1};
  for (const double reach : {1e-30, 1e-3, 1.0, 12.0, 60.0, 300.0}) {
    for (const double other_reach : {1.0, 12.0, 300.0}) {
      Append(x, testing::ValuesBetween<float>(-reach / 20, reach, 150, random));
      Append(y, testing::ValuesBetween<float>(0, other_reach, 150, random));
    }
  }
  for (int i = 0; i < 200; ++i) x[x.size() - 2 * i - 1] = i % 20;
  for (const SpecialFn fn : {kErfinv, kNdtri, kLgamma, kDigamma, kPolygamma, kZeta, kIgamma,
                             kIgammac, kIgammaGradA, kRandomGammaGrad}) {
    INFO("function " << static_cast<int>(fn));
    std::vector<Exact> exact(x.size());
    std::ranges::transform(x, y, exact.begin(),
                           [fn](float a, float b) { return Compute(fn, a, b); });
    CheckUlps([fn] { return FindLoop(fn, DType::kFloat32); }, x, y, exact, Within(0.7));
  }
}

TEMPLATE_TEST_CASE("roots and roundings are as exact as they can be", "", float, double) {
  CheckUnary<TestType>(UnaryFn::kSqrt, Within(0.501), sqrtl);
  CheckUnary<TestType>(UnaryFn::kRsqrt, Within(1.5), [](Exact x) { return 1 / sqrtl(x); });
  CheckUnary<TestType>(UnaryFn::kReciprocal, Within(0.501), [](Exact x) { return 1 / x; });
  CheckUnary<TestType>(UnaryFn::kFloor, Within(0), floorl);
  CheckUnary<TestType>(UnaryFn::kCeil, Within(0), ceill);
  CheckUnary<TestType>(UnaryFn::kRound, Within(0), nearbyintl);
}

TEMPLATE_TEST_CASE("powers, angles and remainders are accurate everywhere", "", float, double) {
  std::mt19937_64 random(2);
  std::vector<TestType> x = testing::AnyValues<TestType>(2000, random);
  std::vector<TestType> y = testing::AnyValues<TestType>(2000, random);
  Append(x, testing::ValuesBetween<TestType>(-4, 8, 4001, random));
  Append(y, testing::ValuesBetween<TestType>(-9, 9, 3001, random));
  for (int i = 0; i < 1000; ++i) y.push_back(i % 161 - 80);
  for (const TestType a : testing::SpecialValues<TestType>()) {
    Append(y, testing::SpecialValues<TestType>());
    x.resize(y.size(), a);
  }
  // Signalling NaNs become quiet on their way to the reference.
  for (auto* values : {&x, &y}) {
    std::ranges::replace_if(
        *values, [](TestType v) { return std::isnan(v); }, NAN);
  }
  std::vector<Exact> exact(x.size());
  const auto power = [] { return FindLoop(BinaryFn::kPow, DTypeOf<TestType>()); };

  std::ranges::transform(x, y, exact.begin(), atan2l);
  CheckUlps([] { return FindLoop(BinaryFn::kAtan2, DTypeOf<TestType>()); }, x, y, exact, Within(3));
  std::ranges::transform(x, y, exact.begin(), fmodl);
  CheckUlps([] { return FindLoop(BinaryFn::kTruncateMod, DTypeOf<TestType>()); }, x, y, exact,
            Within(0));
  std::ranges::transform(x, y, exact.begin(), powl);
  CheckUlps(power, x, y, exact, Within(1));
  for (const TestType exponent : {2.0, 3.0, 0.5, -1.5}) {
    std::ranges::transform(x, exact.begin(), [&](Exact base) { return powl(base, exponent); });
    CheckUlps(power, x, {exponent}, exact, Within(1.5), /*y_repeats=*/true);
  }
}

}  // namespace
}  // namespace graphd::kernels
