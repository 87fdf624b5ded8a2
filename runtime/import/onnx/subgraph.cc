#include "runtime/import/onnx/subgraph.h"

#include "runtime/import/onnx/idioms.h"
#include "runtime/import/onnx/scope.h"

namespace graphd::runtime::onnx_import {
namespace {

// A While carries the index of the round, the limit, the state, the stacks and what is captured.
constexpr int kCounters = 2;

FunctionPtr IndexIsBelowLimit(OnnxNode& node, const Values& carried) {
  Values nothing;
  Subgraph condition(node, "condition", nothing);
  Values parameters;
  for (const Value value : carried) {
    parameters.push_back(condition.AddParameter(value.dtype(), Shape::UnknownRank()));
  }
  condition.AddResults({Apply("Less", {parameters[0], parameters[1]})});
  return condition.Finish();
}

// A tensor of the state counts as the one element of a sequence.
Elements KindOf(Value value, const Sequences& sequences) {
  return Sequences::Is(value) ? sequences.TypeOf(value) : Elements{value.dtype(), value.shape()};
}

// Opens the dimensions that `next` does not keep. Returns whether there were any.
bool Loosen(std::vector<Elements>& kinds, const Values& next, const Sequences& sequences) {
  Require(next.size() == kinds.size(), kBadFile, "the body must give {} values back, got {}",
          kinds.size(), next.size());
  bool loosened = false;
  for (size_t i = 0; i < kinds.size(); ++i) {
    const Elements kind = KindOf(next[i], sequences);
    Require(kind.dtype == kinds[i].dtype, kBadFile, "the body takes {} and gives {} back",
            kinds[i].dtype, kind.dtype);
    loosened |= kinds[i].Admit(kind);
  }
  return loosened;
}

// The shape of `count` rows, with `open` for each dimension that is not known.
Shape StackShape(Value row, int64_t count, int64_t open) {
  if (!row.shape().has_rank()) return open == kUnknownDim ? Shape::UnknownRank() : Shape{count};
  Shape shape{count};
  for (const int64_t dim : row.shape()) shape.push_back(dim == kUnknownDim ? open : dim);
  return shape;
}

// Stacks have room to spare.
Value FirstRows(Value stack, Value count) {
  Builder& builder = stack.builder();
  return Apply("StridedSlice", {stack, builder.Ints({0}), ExpandDims(count, 0), builder.Ints({1})});
}

// Nothing if the state needs looser shapes, which it then leaves in `kinds`.
std::optional<Round> TryRepeat(OnnxNode& node, Value limit, const Values& state,
                               std::vector<Elements>& kinds, const RoundBuilder& build_round) {
  Sequences& sequences = node.scope().sequences();
  Values captured;
  Subgraph body(node, "body", captured);
  const Value index = body.AddParameter(DType::kInt64, {});
  const Value end = body.AddParameter(DType::kInt64, {});
  Values current;
  for (size_t i = 0; i < state.size(); ++i) {
    current.push_back(Sequences::Is(state[i])
                          ? sequences.Describe(body.AddParameter(DType::kResource, {}), kinds[i])
                          : body.AddParameter(kinds[i].dtype, *kinds[i].shape));
  }
  const Round round = build_round(body, index, current);
  if (Loosen(kinds, round.state, sequences)) return std::nullopt;

  Values carried = {node.builder().Int(0), limit};
  carried.insert(carried.end(), state.begin(), state.end());
  body.AddResults({index + 1, round.goes_on ? Select(*round.goes_on, end, index) : end});
  body.AddResults(round.state);
  for (const Value row : round.rows) {
    const Value stack = body.AddParameter(row.dtype(), StackShape(row, kUnknownDim, kUnknownDim));
    body.AddResults({Apply("PutRow", {stack, index, row})});
    carried.push_back(node.builder().Constant(
        Tensor::Zeros(row.dtype(), StackShape(row, 0, 0), node.builder().account())));
  }
  for (const Value outer : Values(captured)) {
    body.AddResults({body.Capture(outer)});
    carried.push_back(outer);
  }
  const Values last = node.builder().MultiOp(
      "While", carried, {{"cond", IndexIsBelowLimit(node, carried)}, {"body", body.Finish()}});

  const auto stacks = last.begin() + kCounters + std::ssize(state);
  Round result{.state = {last.begin() + kCounters, stacks}};
  for (size_t i = 0; i < state.size(); ++i) {
    if (Sequences::Is(state[i])) sequences.Describe(result.state[i], kinds[i]);
  }
  for (int i = 0; i < std::ssize(round.rows); ++i) {
    const Shape shape = StackShape(round.rows[i], kUnknownDim, kUnknownDim);
    result.rows.push_back(EnsureShape(FirstRows(stacks[i], last[0]), shape));
  }
  return result;
}

}  // namespace

Subgraph::Subgraph(OnnxNode& node, std::string_view name, Values& captured)
    : FunctionBuilder(fmt::format("{}/{}", node.scope().node_name(), name), captured,
                      node.builder().workspace()),
      outer_scope_(node.scope()) {}

Values Subgraph::Translate(const onnx::GraphProto& graph, const Values& inputs) {
  Scope scope(outer_scope_, builder(), [this](Value outer) { return Capture(outer); });
  scope.DefineInputs(graph, inputs);
  return scope.Translate(graph);
}

Value Subgraph::Capture(Value outer) {
  const Value inner = FunctionBuilder::Capture(outer);
  Sequences& sequences = outer_scope_.sequences();
  return Sequences::Is(outer) ? sequences.Describe(inner, sequences.TypeOf(outer)) : inner;
}

Round Repeat(OnnxNode& node, Value limit, const Values& state, const RoundBuilder& build_round) {
  std::vector<Elements> kinds;
  for (const Value value : state) kinds.push_back(KindOf(value, node.scope().sequences()));
  while (true) {
    if (auto result = TryRepeat(node, limit, state, kinds, build_round)) return *result;
  }
}

}  // namespace graphd::runtime::onnx_import
