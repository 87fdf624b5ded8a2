#include "runtime/plan/fusions/fuse_attention.h"

#include <cmath>

#include "runtime/plan/fusions/patterns.h"
#include "runtime/plan/fusions/products.h"

namespace graphd::runtime {
namespace {

struct Scores {
  ProductNode product;
  double scale;
  std::optional<Endpoint> mask;
};

// Moving a factor elsewhere changes only the rounding, unless the factor is extreme.
bool IsModerate(double factor) { return std::abs(factor) >= 0x1p-10 && std::abs(factor) <= 0x1p10; }

// Looks through a product with, or a quotient by, a constant.
WithScalar Unscaled(const Rewriter& rewriter, Endpoint value) {
  std::optional<WithScalar> scaled = SplitScalar(rewriter.SoleProducer(value, "Mul"));
  if (const Node* quotient = rewriter.SoleProducer(value, "RealDiv")) {
    if (const auto divisor = ScalarInput(*quotient, 1))
      scaled = {quotient->inputs[0], 1 / *divisor};
  }
  return scaled && IsModerate(scaled->scalar) ? *scaled : WithScalar{value, 1};
}

std::optional<Scores> MatchScores(const Rewriter& rewriter, Endpoint value,
                                  std::optional<Endpoint> mask) {
  const WithScalar scaled = Unscaled(rewriter, value);
  const std::optional<ProductNode> product = SoleProduct(rewriter, scaled.operand);
  if (!product) return std::nullopt;
  Scores scores{*product, scaled.scalar, mask};
  for (Endpoint& operand : scores.product.operands) {
    const WithScalar inner = Unscaled(rewriter, operand);
    operand = inner.operand;
    scores.scale *= inner.scalar;
  }
  return scores;
}

std::optional<Scores> MatchMaskedScores(const Rewriter& rewriter, Endpoint logits) {
  const Node* sum = rewriter.SoleProducer(logits, "AddV2");
  if (sum == nullptr) return MatchScores(rewriter, logits, std::nullopt);
  return InEitherOrder(sum, [&](Endpoint a, Endpoint b) { return MatchScores(rewriter, a, b); });
}

// PyTorch guards against rows that are masked entirely: select(isnan(softmax), 0, softmax).
const Node* GuardedSoftmax(const Rewriter& rewriter, Endpoint weights) {
  const Node* select = rewriter.SoleProducer(weights, "SelectV2");
  if (select == nullptr) return nullptr;
  const Node* is_nan = rewriter.SoleProducer(select->inputs[0], "IsNan");
  const Node* softmax = rewriter.Producer(select->inputs[2], "Softmax");
  const bool matches = is_nan != nullptr && softmax != nullptr && rewriter.uses(*softmax) == 2 &&
                       is_nan->inputs[0].node == softmax &&
                       ScalarBeside(select->inputs[1], select->inputs[2]) == 0.0;
  return matches ? softmax : nullptr;
}

}  // namespace

void FuseAttention(Rewriter& rewriter, const Node& last) {
  const std::optional<ProductNode> mixing = AsProduct(last);
  if (!mixing || mixing->transpose_a || mixing->transpose_b) return;
  const Node* guarded = GuardedSoftmax(rewriter, mixing->operands[0]);
  const Node* softmax =
      guarded != nullptr ? guarded : rewriter.SoleProducer(mixing->operands[0], "Softmax");
  if (softmax == nullptr) return;
  const std::optional<Scores> scores = MatchMaskedScores(rewriter, softmax->inputs[0]);
  if (!scores) return;
  Endpoints inputs = scores->product.operands;
  inputs.push_back(mixing->operands[1]);
  if (scores->mask) inputs.push_back(*scores->mask);
  rewriter.Replace("_Attention", std::move(inputs),
                   scores->product.AttributesAnd(
                       {{"scale", scores->scale}, {"zeroes_nan", guarded != nullptr}}));
}

}  // namespace graphd::runtime
