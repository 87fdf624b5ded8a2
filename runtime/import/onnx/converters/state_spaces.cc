// The layers of language models that keep a state of fixed size.

#include "runtime/import/onnx/converters.h"
#include "runtime/import/onnx/heads.h"
#include "runtime/import/onnx/idioms.h"
#include "runtime/import/onnx/subgraph.h"

namespace graphd::runtime::onnx_import {
namespace {

// The operands of linear attention, as [batch, heads, time, size] in float32.
struct LinearOperands {
  explicit LinearOperands(OnnxNode& node) {
    const auto heads_of = [&](int index, int64_t heads) {
      return SplitHeads(node.builder().Cast(node.input(index), DType::kFloat32), heads);
    };
    const int64_t key_heads = node.Int("kv_num_heads");
    const int64_t own_heads = node.Int("v_num_heads", 0);
    const int64_t heads = own_heads != 0 ? own_heads : key_heads;
    query = heads_of(0, node.Int("q_num_heads"));
    key = RepeatHeads(heads_of(1, key_heads), node.builder().Int(heads));
    value = heads_of(2, heads);
    if (own_heads != 0) query = RepeatHeads(query, node.builder().Int(heads));
    const auto rule = node.Choice("update_rule", {"gated_delta", "gated", "delta", "linear"});
    if (rule.starts_with("gated")) decay = node.Op("Exp", {heads_of(4, heads)});
    if (rule.ends_with("delta")) rate = Transpose(heads_of(5, 1), {0, 3, 2, 1});
  }

  Value query;
  Value key;
  Value value;
  std::optional<Value> decay;
  std::optional<Value> rate;  // Of the correction by the delta rule.
};

// One token's update and reading of the state, which is [batch, heads, key size, value size].
Round LinearStep(const LinearOperands& operands, Subgraph& body, Value time, Value state) {
  const auto now = [&](Value x) { return Take(body.Capture(x), time, 2); };
  const Value key = now(operands.key);
  Value value = ExpandDims(now(operands.value), 2);
  if (operands.decay) state = state * ExpandDims(now(*operands.decay), 3);
  if (operands.rate) {
    value = (value - MatrixProduct(ExpandDims(key, 2), state)) * ExpandDims(now(*operands.rate), 3);
  }
  state = state + ExpandDims(key, 3) * value;
  const Value query = now(operands.query);
  const Value read = MatrixProduct(ExpandDims(query, 2), RepeatHeads(state, DimOf(query, 1)));
  return {.state = {state}, .rows = {Squeeze(read, {2})}};
}

Values LinearAttention(OnnxNode& node) {
  node.Disregard("chunk_size");  // A hint for parallel forms.
  const LinearOperands operands(node);
  const Value key = operands.key;
  const std::optional<Value> past = node.optional_input(3);
  const Value shape = Concat({DimsOf(key, {0, 1, 3}), DimsOf(operands.value, {3})}, 0);
  const Value initial = past ? CastLike(*past, key) : node.Op("Fill", {shape, ZeroLike(key)});
  const Round last =
      Repeat(node, DimOf(key, 2), {initial}, [&](Subgraph& body, Value time, const Values& state) {
        Round round = LinearStep(operands, body, time, state[0]);
        if (node.has_output(2)) round.rows.push_back(round.state[0]);
        return round;
      });

  // Stacks of no rows lack the dimensions that are not static.
  const auto by_batch = [&](Value stack, Value row_shape) {
    const Value whole = node.Op("Reshape", {stack, Concat({DimsOf(key, {2}), row_shape}, 0)});
    return MoveAxis(whole, 0, 1);
  };
  const Value read_shape = Concat({DimsOf(operands.query, {0, 1}), DimsOf(operands.value, {3})}, 0);
  const Value reads = MergeHeads(MoveAxis(by_batch(last.rows[0], read_shape), 1, 2));
  const double scale = node.Float("scale", 0);
  const Value output = scale != 0 ? reads * scale : reads * DefaultScale(key);
  const Value like_state = past.value_or(node.input(0));
  Values results = {CastLike(output, node.input(0)), CastLike(last.state[0], like_state)};
  if (node.has_output(2)) results.push_back(CastLike(by_batch(last.rows[1], shape), like_state));
  return results;
}

// Depthwise along the last axis, as a sum of shifted copies: its filters have a handful of taps.
Values CausalConvWithState(OnnxNode& node) {
  constexpr int64_t kMaxTaps = 256;
  Builder& builder = node.builder();
  const Value x = node.input(0);
  const Value filter = node.input(1);
  const int64_t taps = RankOf(filter) == 3 ? filter.shape()[2] : kUnknownDim;
  Require(taps >= 1 && taps <= kMaxTaps, kUnsupported,
          "the filter must have a static length of 1 to {}, got shape {}", kMaxTaps,
          filter.shape());
  const int64_t dilation = node.Int("dilation", 1);
  Require(dilation >= 1 && dilation <= std::numeric_limits<int64_t>::max() / taps, kBadFile,
          "the dilation {} is out of range", dilation);

  const Value history = builder.Int((taps - 1) * dilation);
  const Value state_shape = node.Op("Pack", {DimOf(x, 0), DimOf(x, 1), history});
  const std::optional<Value> past = node.optional_input(3);
  const Value start =
      past ? node.Op("Reshape", {*past, state_shape}) : node.Op("Fill", {state_shape, ZeroLike(x)});
  const Value padded = Concat({start, x}, 2);
  const Value length = DimOf(x, 2);
  const std::optional<Value> bias = node.optional_input(2);
  Value sum = bias ? ExpandDims(*bias, 1) : ZeroLike(x);
  for (int64_t tap = 0; tap < taps; ++tap) {
    const Value shift = builder.Int(tap * dilation);
    sum = sum + SliceAxis(padded, 2, shift, shift + length) * Take(filter, tap, 2);
  }
  const bool activates = node.Choice("activation", {"none", "silu", "swish"}) != "none";
  return {activates ? sum * node.Op("Sigmoid", {sum}) : sum,
          SliceAxis(padded, 2, length, length + history)};
}

}  // namespace

std::vector<Converter> StateSpaceConverters() {
  return {
      {"CausalConvWithState", CausalConvWithState, kWidened},
      {"LinearAttention", LinearAttention},
  };
}

}  // namespace graphd::runtime::onnx_import
