#include "runtime/plan/fusions/fuse_layer_norm.h"

#include "runtime/plan/fusions/patterns.h"

namespace graphd::runtime {
namespace {

// What the rows of x are divided by.
struct Deviation {
  Endpoint x;
  double epsilon;
};

struct Scaled {
  Deviation deviation;
  Endpoint scale;
};

// Each function takes a value and, if it is the named expression, returns that expression's parts.
class Matcher {
 public:
  // Unless it `centers`, the mean is taken to be zero and is not spelled.
  Matcher(const Rewriter& rewriter, bool centers) : rewriter_(rewriter), centers_(centers) {}

  // (x - mean) / deviation * scale, in which a product may come first: (x - mean) * (scale / dev).
  std::optional<Scaled> ScaledStandard(const Node* product) const {
    return InEitherOrder(product, [&](Endpoint a, Endpoint b) -> std::optional<Scaled> {
      if (const auto deviation = Standard(a)) return Scaled{*deviation, b};
      const auto gain = Gain(b);
      return gain && Centered(a) == gain->deviation.x ? gain : std::nullopt;
    });
  }

  // x * gain and offset - mean * gain, which TensorFlow adds. `offset` is set on success.
  std::optional<Scaled> Distributed(Endpoint product, Endpoint shift, Endpoint& offset) const {
    const Node* difference = Sole(shift, "Sub");
    if (difference == nullptr) return std::nullopt;
    offset = difference->inputs[0];
    return InEitherOrder(Sole(product, "Mul"), [&](Endpoint x, Endpoint gain) {
      const bool shifts_by_mean =
          InEitherOrder(Sole(difference->inputs[1], "Mul"),
                        [&](Endpoint a, Endpoint b) { return RowMean(a) == x && b == gain; });
      const auto found = shifts_by_mean ? Gain(gain) : std::nullopt;
      return found && found->deviation.x == x ? found : std::nullopt;
    });
  }

 private:
  const Node* Any(Endpoint value, std::string_view op) const {
    return rewriter_.Producer(value, op);
  }
  const Node* Sole(Endpoint value, std::string_view op) const {
    return rewriter_.SoleProducer(value, op);
  }

  // The mean over the last axis, which stays.
  std::optional<Endpoint> RowMean(Endpoint value) const {
    const Node* mean = Any(value, "Mean");
    if (mean == nullptr || !std::get<bool>(mean->AttrNamed("keep_dims"))) return std::nullopt;
    const Tensor* axes = mean->inputs[1].constant();
    if (axes == nullptr || axes->size() != 1) return std::nullopt;
    const int64_t axis = axes->ToInts().front();
    if (axis != -1 && axis != mean->inputs[0].type().shape.rank() - 1) return std::nullopt;
    return mean->inputs[0];
  }

  // x - mean.
  std::optional<Endpoint> Centered(Endpoint value) const {
    if (!centers_) return value;
    const Node* difference = Any(value, "Sub");
    if (difference == nullptr || RowMean(difference->inputs[1]) != difference->inputs[0]) {
      return std::nullopt;
    }
    return difference->inputs[0];
  }

  // The mean of (x - mean)^2.
  std::optional<Endpoint> Variance(Endpoint value) const {
    const std::optional<Endpoint> squares = RowMean(value);
    if (!squares) return std::nullopt;
    if (const auto base = PowerOf(*squares, 2)) return Centered(*base);
    if (const Node* product = Any(*squares, "Mul")) {
      const std::optional<Endpoint> x = Centered(product->inputs[0]);
      return x == Centered(product->inputs[1]) ? x : std::nullopt;
    }
    return InEitherOrder(Any(*squares, "SquaredDifference"), [&](Endpoint x, Endpoint mean) {
      return centers_ && RowMean(mean) == x ? std::optional(x) : std::nullopt;
    });
  }

  std::optional<Endpoint> PowerOf(Endpoint value, double exponent) const {
    const Node* power = Any(value, "Pow");
    if (power == nullptr || ScalarInput(*power, 1) != exponent) return std::nullopt;
    return power->inputs[0];
  }

  // (variance + epsilon)^exponent, for which `op` is the other spelling.
  std::optional<Deviation> Root(Endpoint value, std::string_view op, double exponent) const {
    const Node* root = Any(value, op);
    const std::optional<Endpoint> base = root ? root->inputs[0] : PowerOf(value, exponent);
    const auto sum = base ? SplitScalar(Any(*base, "AddV2")) : std::nullopt;
    const auto x = sum ? Variance(sum->operand) : std::nullopt;
    return x ? std::optional(Deviation{*x, sum->scalar}) : std::nullopt;
  }

  // 1 / deviation.
  std::optional<Deviation> Inverse(Endpoint value) const {
    if (const Node* inverse = Any(value, "Reciprocal"))
      return Root(inverse->inputs[0], "Sqrt", 0.5);
    const Node* quotient = Any(value, "RealDiv");
    if (quotient && ScalarInput(*quotient, 0) == 1) return Root(quotient->inputs[1], "Sqrt", 0.5);
    return Root(value, "Rsqrt", -0.5);
  }

  // scale / deviation.
  std::optional<Scaled> Gain(Endpoint value) const {
    return InEitherOrder(Any(value, "Mul"), [&](Endpoint inverse, Endpoint scale) {
      const auto deviation = Inverse(inverse);
      return deviation ? std::optional(Scaled{*deviation, scale}) : std::nullopt;
    });
  }

  // (x - mean) / deviation.
  std::optional<Deviation> Standard(Endpoint value) const {
    const auto divides = [&](Endpoint centered, std::optional<Deviation> deviation) {
      return deviation && Centered(centered) == deviation->x ? deviation : std::nullopt;
    };
    if (const Node* quotient = Sole(value, "RealDiv")) {
      return divides(quotient->inputs[0], Root(quotient->inputs[1], "Sqrt", 0.5));
    }
    return InEitherOrder(Sole(value, "Mul"),
                         [&](Endpoint a, Endpoint b) { return divides(a, Inverse(b)); });
  }

  const Rewriter& rewriter_;
  const bool centers_;
};

}  // namespace

void FuseLayerNorm(Rewriter& rewriter, const Node& last) {
  if (!last.Is("AddV2")) return;
  const Matcher matcher(rewriter, /*centers=*/true);
  Endpoint offset;
  const auto found = InEitherOrder(&last, [&](Endpoint a, Endpoint b) {
    offset = b;
    const std::optional<Scaled> plain = matcher.ScaledStandard(rewriter.SoleProducer(a, "Mul"));
    return plain ? plain : matcher.Distributed(a, b, offset);
  });
  if (!found) return;
  rewriter.Replace("LayerNorm", {found->deviation.x, found->scale, offset},
                   {{"epsilon", found->deviation.epsilon}});
}

void FuseRmsNorm(Rewriter& rewriter, const Node& last) {
  if (!last.Is("Mul")) return;
  const auto found = Matcher(rewriter, /*centers=*/false).ScaledStandard(&last);
  if (!found) return;
  rewriter.Replace("RmsNorm", {found->deviation.x, found->scale},
                   {{"epsilon", found->deviation.epsilon}});
}

}  // namespace graphd::runtime
