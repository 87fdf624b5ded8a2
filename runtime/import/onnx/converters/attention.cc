// Softmax attention and rotary embeddings, in the forms that plans fuse.

#include "runtime/import/onnx/converters.h"
#include "runtime/import/onnx/heads.h"
#include "runtime/import/onnx/idioms.h"
#include "runtime/import/onnx/scope.h"
#include "runtime/import/onnx/tensors.h"

namespace graphd::runtime::onnx_import {
namespace {

enum Input { kQuery, kKey, kValue, kMask, kPastKey, kPastValue, kValidLengths };

// What is added to the scores: [batch, heads, queries, keys], or a shape that broadcasts to that.
class Bias {
 public:
  Bias(OnnxNode& node, Value query, Value key)
      : zero_(ZeroLike(query)), forbidden_(ScalarLike(query, -kInfinity)) {
    if (const std::optional<Value> mask = node.optional_input(kMask)) AddMask(*mask, DimOf(key, 2));
    const Value keys = Positions(DimOf(key, 2));
    Value first_query = node.builder().Int(0);
    if (const std::optional<Value> past = node.optional_input(kPastKey)) {
      first_query = DimOf(*past, 2);
    }
    if (const std::optional<Value> lengths = node.optional_input(kValidLengths)) {
      const Value ends = AlongAxis(*lengths, 0, 4);
      Allow(node.Op("Less", {keys, ends}));
      first_query = ends - DimOf(query, 2);
    }
    AddWindow(node, keys - (ExpandDims(Positions(DimOf(query, 2)), 1) + first_query));
  }

  Value AddTo(Value scores) const { return sum_ ? scores + *sum_ : scores; }

  // A query that may see no key gives zeros, where the softmax gives NaN.
  Value ZeroBlindRows(Value rows) const {
    if (!sum_) return rows;
    return Select(Apply("Equal", {ReduceAxes("Max", *sum_, {-1}), forbidden_}), zero_, rows);
  }

 private:
  void Add(Value term) { sum_ = AddTo(term); }
  void Allow(Value allowed) { Add(Select(allowed, zero_, forbidden_)); }

  // A mask that is too short forbids the keys beyond it.
  void AddMask(Value mask, Value keys) {
    mask = mask.dtype() == DType::kBool ? Select(mask, zero_, forbidden_) : CastLike(mask, zero_);
    Add(PadAxisTo(mask, -1, keys, forbidden_));
  }

  // `ahead` is how far each key lies after each query.
  void AddWindow(OnnxNode& node, Value ahead) {
    const int64_t left = node.Int("left_window_size", -1);
    int64_t right = node.Int("right_window_size", -1);
    if (node.Flag("is_causal")) right = 0;
    if (left >= 0) Allow(node.Op("GreaterEqual", {ahead, node.builder().Int(-left)}));
    if (right >= 0) Allow(node.Op("LessEqual", {ahead, node.builder().Int(right)}));
  }

  const Value zero_;
  const Value forbidden_;
  std::optional<Value> sum_;
};

// An operand as [batch, heads, time, size].
Value Heads(OnnxNode& node, Input index) {
  const Value x = node.input(index);
  const std::string_view count = index == kQuery ? "q_num_heads" : "kv_num_heads";
  if (RankOf(x) == 3) return SplitHeads(x, node.Int(count));
  Require(RankOf(x) == 4, kBadFile, "input {} must have 3 or 4 axes, got shape {}",
          static_cast<int>(index), x.shape());
  node.Disregard(count);
  return x;
}

Value WithPast(OnnxNode& node, Input past_index, Input index) {
  const std::optional<Value> past = node.optional_input(past_index);
  return past ? Concat({*past, Heads(node, index)}, 2) : Heads(node, index);
}

Value Softmax(OnnxNode& node, Value scores) {
  const int64_t precision = node.Int("softmax_precision", 0);
  const bool doubles = precision != 0 && ElementType(precision) == DType::kFloat64;
  const Value logits = doubles ? node.builder().Cast(scores, DType::kFloat64) : scores;
  return CastLike(node.Op("Softmax", {logits}), scores);
}

Value Scores(OnnxNode& node, Value query, Value key) {
  const Value scale =
      node.has_attribute("scale") ? ScalarLike(query, node.Float("scale", 1)) : DefaultScale(query);
  return node.Op("BatchMatMulV2", {query, key}, {{"adj_y", true}}) * scale;
}

Values Attention(OnnxNode& node) {
  const Value query = Heads(node, kQuery);
  const Value key = WithPast(node, kPastKey, kKey);
  const Value value = WithPast(node, kPastValue, kValue);
  const auto shared = [&](Value x) {
    return RepeatHeads(CastLike(node.scope().Widen(x), node.scope().Widen(query)), DimOf(query, 1));
  };
  const Value wide_query = node.scope().Widen(query);
  const Bias bias(node, wide_query, key);

  const Value scores = Scores(node, wide_query, shared(key));
  const double cap = node.Float("softcap", 0);
  const Value capped = cap > 0 ? node.Op("Tanh", {scores / cap}) * cap : scores;
  const Value biased = bias.AddTo(capped);
  const Value weights = Softmax(node, biased);
  const Value mixed = bias.ZeroBlindRows(node.Op("BatchMatMulV2", {weights, shared(value)}));

  const Values stages = {scores, capped, biased, bias.ZeroBlindRows(weights)};
  const int64_t stage = node.Int("qk_matmul_output_mode", 0);
  Require(stage >= 0 && stage < std::ssize(stages), kBadFile,
          "qk_matmul_output_mode must be in [0, 3], got {}", stage);
  const Value output = RankOf(node.input(kQuery)) == 3 ? MergeHeads(mixed) : mixed;
  return {CastLike(output, query), key, value, CastLike(stages[stage], query)};
}

// Passes a tensor through a subgraph, if the node has it.
Value Modified(OnnxNode& node, std::string_view attribute, Value x) {
  if (!node.has_attribute(attribute)) return x;
  Scope scope(node.scope(), node.scope().builder());
  scope.DefineInputs(node.Graph(attribute), {x});
  const Values results = scope.Translate(node.Graph(attribute));
  Require(results.size() == 1, kBadFile, "{} must have one output, got {}", attribute,
          results.size());
  return results[0];
}

Values FlexAttention(OnnxNode& node) {
  const Value query = node.input(kQuery);
  const auto shared = [&](Input index) { return RepeatHeads(node.input(index), DimOf(query, 1)); };
  const int64_t precision = node.Int("softmax_precision", 0);
  const Value scores = node.builder().Cast(Scores(node, query, shared(kKey)),
                                           precision != 0 ? ElementType(precision) : query.dtype());
  const Value weights = node.Op("Softmax", {Modified(node, "score_mod", scores)});
  return {MatrixProduct(CastLike(Modified(node, "prob_mod", weights), query), shared(kValue))};
}

// Turns pairs of elements: neighbours if `interleaved`, and otherwise one from each half.
Value Rotate(Value x, Value cosine, Value sine, bool interleaved) {
  const Value two = x.builder().Int(2);
  const Value half = DimOf(cosine, -1);
  const int64_t axis = interleaved ? 4 : 3;
  const Value pairs = WithDims(x, {DimOf(x, 0), DimOf(x, 1), DimOf(x, 2), interleaved ? half : two,
                                   interleaved ? two : half});
  const Values parts =
      x.builder().MultiOp("Unpack", {pairs}, {{"num", int64_t{2}}, {"axis", axis}});
  const Value turned =
      Apply("Pack", {cosine * parts[0] - sine * parts[1], sine * parts[0] + cosine * parts[1]},
            {{"axis", axis}});
  return WithDims(turned, {DimOf(x, 0), DimOf(x, 1), DimOf(x, 2), DimOf(x, 3)});
}

Values RotaryEmbedding(OnnxNode& node) {
  const bool merged = RankOf(node.input(0)) == 3;
  const int64_t heads = node.Int("num_heads", 0);
  const Value x = merged ? SplitHeads(node.input(0), heads) : node.input(0);
  const std::optional<Value> positions = node.optional_input(3);
  const auto table = [&](int index) {
    return ExpandDims(positions ? Take(node.input(index), *positions, 0) : node.input(index), 1);
  };
  const auto rotate = [&](Value part) {
    return Rotate(part, table(1), table(2), node.Flag("interleaved"));
  };
  const int64_t size = node.Int("rotary_embedding_dim", 0);
  const Value cut = node.builder().Int(size);
  const Value y =
      size == 0
          ? rotate(x)
          : Concat({rotate(SliceAxis(x, 3, ZeroLike(cut), cut)), SliceAxis(x, 3, cut, DimOf(x, 3))},
                   3);
  return {merged ? MergeHeads(y) : y};
}

}  // namespace

std::vector<Converter> AttentionConverters() {
  return {
      {"Attention", Attention},
      {"ai.onnx.preview.FlexAttention", FlexAttention, kWidened},
      {"RotaryEmbedding", RotaryEmbedding, kWidened},
  };
}

}  // namespace graphd::runtime::onnx_import
