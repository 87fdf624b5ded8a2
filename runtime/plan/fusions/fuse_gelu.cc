#include "runtime/plan/fusions/fuse_gelu.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>

#include "runtime/plan/fusions/patterns.h"

namespace graphd::runtime {
namespace {

// Deeper than any spelling of GELU, and a bound on the time that one node can take.
constexpr int kMaxDepth = 6;

struct Product {
  double coefficient = 1;
  Endpoints factors;
};

// Multiplies out the products and the quotients by constants, as far as nothing else uses them.
void Include(const Rewriter& rewriter, Endpoint value, int depth, Product& product) {
  const bool open = depth == kMaxDepth || (depth > 0 && rewriter.uses(*value.node) == 1);
  const Node* times = open ? rewriter.Producer(value, "Mul") : nullptr;
  const Node* over = open ? rewriter.Producer(value, "RealDiv") : nullptr;
  if (const auto scaled = SplitScalar(times)) {
    product.coefficient *= scaled->scalar;
    Include(rewriter, scaled->operand, depth - 1, product);
  } else if (times != nullptr) {
    for (const Endpoint factor : times->inputs) Include(rewriter, factor, depth - 1, product);
  } else if (const auto divisor = over ? ScalarInput(*over, 1) : std::nullopt) {
    product.coefficient /= *divisor;
    Include(rewriter, over->inputs[0], depth - 1, product);
  } else {
    product.factors.push_back(value);
  }
}

Product Factorize(const Rewriter& rewriter, Endpoint value) {
  Product product;
  Include(rewriter, value, kMaxDepth, product);
  return product;
}

// The coefficients, from the constant term up.
using Cubic = std::array<double, 4>;

std::optional<Cubic> Multiply(const Cubic& a, const Cubic& b) {
  Cubic product{};
  for (size_t i = 0; i < a.size(); ++i) {
    for (size_t j = 0; j < b.size(); ++j) {
      if (a[i] == 0 || b[j] == 0) continue;
      if (i + j >= product.size()) return std::nullopt;
      product[i + j] += a[i] * b[j];
    }
  }
  return product;
}

std::optional<Cubic> AsCubic(const Rewriter& rewriter, Endpoint value, Endpoint x, int depth) {
  if (value == x) return Cubic{0, 1};
  const Node& node = *value.node;
  const auto is = [&](std::string_view op) { return rewriter.Producer(value, op) != nullptr; };
  if (depth == 0 || !(is("AddV2") || is("Mul") || is("RealDiv") || is("Pow"))) return std::nullopt;
  const auto operand = [&](int index) -> std::optional<Cubic> {
    if (const auto scalar = ScalarInput(node, index)) return Cubic{*scalar};
    return AsCubic(rewriter, node.inputs[index], x, depth - 1);
  };
  const std::optional<Cubic> a = operand(0);
  const std::optional<Cubic> b = a ? operand(1) : std::nullopt;
  if (!b) return std::nullopt;
  if (is("Mul")) return Multiply(*a, *b);
  if (is("AddV2")) {
    Cubic sum;
    std::ranges::transform(*a, *b, sum.begin(), std::plus());
    return sum;
  }
  const std::optional<double> scalar = ScalarInput(node, 1);
  if (scalar && is("RealDiv")) return Multiply(*a, {1 / *scalar});
  const std::optional<Cubic> square = Multiply(*a, *a);
  if (scalar == 2) return square;
  return scalar == 3 && square ? Multiply(*square, *a) : std::nullopt;
}

bool WithinRounding(double actual, double exact, DType dtype) {
  const double epsilon = dtype == DType::kFloat32 ? std::numeric_limits<float>::epsilon()
                                                  : std::numeric_limits<double>::epsilon();
  return std::abs(actual - exact) <= 4 * epsilon * std::abs(exact);
}

// Whether `value` is `op` of that polynomial in x.
bool Applies(const Rewriter& rewriter, Endpoint value, std::string_view op, const Cubic& exact,
             Endpoint x) {
  const Node* node = rewriter.SoleProducer(value, op);
  const auto actual = node ? AsCubic(rewriter, node->inputs[0], x, kMaxDepth) : std::nullopt;
  return actual && std::ranges::equal(*actual, exact, [&](double a, double b) {
           return WithinRounding(a, b, x.type().dtype);
         });
}

// If `coefficient * x * gate` is GELU, whether it is the approximate form.
std::optional<bool> MatchGate(const Rewriter& rewriter, double coefficient, Endpoint x,
                              Endpoint gate) {
  const auto sum = SplitScalar(rewriter.SoleProducer(gate, "AddV2"));
  if (!sum || !WithinRounding(coefficient * sum->scalar, 0.5, x.type().dtype)) return std::nullopt;
  const Product term = Factorize(rewriter, sum->operand);
  if (term.factors.size() != 1 || term.coefficient != sum->scalar) return std::nullopt;
  constexpr double kSlope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  if (Applies(rewriter, term.factors[0], "Erf", {0, 1 / std::numbers::sqrt2}, x)) return false;
  if (Applies(rewriter, term.factors[0], "Tanh", {0, kSlope, 0, kSlope * 0.044715}, x)) return true;
  return std::nullopt;
}

}  // namespace

void FuseGelu(Rewriter& rewriter, const Node& last) {
  if (!last.Is("Mul") && !last.Is("RealDiv")) return;
  const Product product = Factorize(rewriter, {&last});
  if (product.factors.size() != 2) return;
  for (const int first : {0, 1}) {
    const Endpoint x = product.factors[first];
    const auto approximate =
        MatchGate(rewriter, product.coefficient, x, product.factors[1 - first]);
    if (approximate) return rewriter.Replace("Gelu", {x}, {{"approximate", *approximate}});
  }
}

}  // namespace graphd::runtime
