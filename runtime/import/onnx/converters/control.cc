// Ops that pass values on, choose between them, or repeat a subgraph.

#include <limits>

#include "runtime/import/onnx/converters.h"
#include "runtime/import/onnx/idioms.h"
#include "runtime/import/onnx/scope.h"
#include "runtime/import/onnx/subgraph.h"

namespace graphd::runtime::onnx_import {
namespace {

Values If(OnnxNode& node) {
  const Value condition = AsScalar(node.input(0));
  if (const Tensor* known = condition.constant()) {
    const onnx::GraphProto& then_graph = node.Graph("then_branch");
    const onnx::GraphProto& else_graph = node.Graph("else_branch");
    Scope scope(node.scope(), node.scope().builder());
    return scope.Translate(known->scalar<bool>() ? then_graph : else_graph);
  }
  Values inputs;
  Subgraph then_branch(node, "then_branch", inputs);
  Subgraph else_branch(node, "else_branch", inputs);
  const Values yes = then_branch.Translate(node.Graph("then_branch"));
  const Values no = else_branch.Translate(node.Graph("else_branch"));
  then_branch.AddResults(yes);
  else_branch.AddResults(no);
  NamedAttrs branches = {{"then_branch", then_branch.Finish()},
                         {"else_branch", else_branch.Finish()}};
  inputs.insert(inputs.begin(), condition);
  Values results = node.builder().MultiOp("If", inputs, std::move(branches));
  Sequences& sequences = node.scope().sequences();
  for (size_t i = 0; i < results.size(); ++i) {
    if (!Sequences::Is(results[i])) continue;
    Elements elements = sequences.TypeOf(yes[i]);
    elements.Admit(sequences.Of(no[i]));
    sequences.Describe(results[i], elements);
  }
  return results;
}

// Outside training it drops nothing.
Values Dropout(OnnxNode& node) {
  node.Disregard("seed");
  node.InputSince(12, 1, "ratio");
  if (const std::optional<Value> training = node.optional_input(2)) {
    Require(training->constant() != nullptr && !training->constant()->scalar<bool>(), kUnsupported,
            "training mode is not supported");
  }
  const Value data = node.input(0);
  if (!node.has_output(1)) return {data};
  const Value kept = node.builder().Scalar(1, node.opset() < 10 ? data.dtype() : DType::kBool);
  return {data, node.Op("Fill", {ShapeOf(data), kept})};
}

// A body's outputs are the next state, and then the rows.
Round SplitOutputs(const Values& outputs, int64_t state_size) {
  Require(std::ssize(outputs) >= state_size, kBadFile,
          "the body must have at least {} outputs, got {}", state_size, outputs.size());
  const auto rows = outputs.begin() + state_size;
  return {.state = {outputs.begin(), rows}, .rows = {rows, outputs.end()}};
}

Values Joined(Values first, const Values& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// The condition is the first of the state. Without one at the start, the body's is ignored.
Values Loop(OnnxNode& node) {
  Builder& builder = node.builder();
  const std::optional<Value> trips = node.optional_input(0);
  const std::optional<Value> condition = node.optional_input(1);
  Values initial = {condition.value_or(builder.Scalar(1, DType::kBool))};
  for (int i = 2; i < node.num_inputs(); ++i) initial.push_back(node.input(i));
  const Value most = trips ? AsScalar(*trips) : builder.Int(std::numeric_limits<int64_t>::max());
  const Value limit = Select(AsScalar(initial[0]), most, builder.Int(0));
  const Round last =
      Repeat(node, limit, initial, [&](Subgraph& body, Value index, const Values& state) {
        const Values outputs = body.Translate(node.Graph("body"), Joined({index}, state));
        Round round = SplitOutputs(outputs, std::ssize(state));
        if (condition) round.goes_on = AsScalar(outputs[0]);
        return round;
      });
  return Joined({last.state.begin() + 1, last.state.end()}, last.rows);
}

// Moves each sequence between the axis and direction that Scan's attributes give it, and the first
// axis, forwards.
Values Reorient(OnnxNode& node, Values sequences, bool inputs) {
  const auto option = [&](std::string_view name) {
    const std::string attribute = fmt::format("scan_{}_{}", inputs ? "input" : "output", name);
    auto list = node.IntList(attribute, std::vector<int64_t>(sequences.size()));
    Require(list.size() == sequences.size(), kBadFile, "{} must have {} entries, got {}", attribute,
            sequences.size(), list.size());
    return list;
  };
  const std::vector<int64_t> axes = option("axes");
  const std::vector<int64_t> backwards = option("directions");
  for (size_t i = 0; i < sequences.size(); ++i) {
    Value& sequence = sequences[i];
    sequence = inputs ? MoveAxis(sequence, axes[i], 0) : MoveAxis(sequence, 0, axes[i]);
    if (backwards[i] == 0) continue;
    sequence = node.Op("ReverseV2", {sequence, node.builder().Ints({inputs ? 0 : axes[i]})});
  }
  return sequences;
}

Values Scan(OnnxNode& node) {
  Require(node.opset() >= 9, kUnsupported, "the batched Scan of opset 8 is not supported");
  const Values inputs = node.inputs();
  const int64_t count = node.Int("num_scan_inputs");
  Require(count >= 1 && count <= std::ssize(inputs), kBadFile,
          "num_scan_inputs must be in [1, {}], got {}", inputs.size(), count);
  const Values sequences = Reorient(node, {inputs.end() - count, inputs.end()}, /*inputs=*/true);
  // With the longest, one that is too short fails when it is read.
  Value length = node.builder().Int(0);
  for (const Value sequence : sequences) length = node.Op("Maximum", {length, DimOf(sequence, 0)});
  const auto build_round = [&](Subgraph& body, Value index, const Values& state) {
    Values arguments = state;
    for (const Value sequence : sequences) {
      arguments.push_back(Take(body.Capture(sequence), index, 0));
    }
    return SplitOutputs(body.Translate(node.Graph("body"), arguments), std::ssize(state));
  };
  const Round last = Repeat(node, length, {inputs.begin(), inputs.end() - count}, build_round);
  return Joined(last.state, Reorient(node, last.rows, /*inputs=*/false));
}

Values Identity(OnnxNode& node) { return {node.input(0)}; }

// There are no optional values here, only tensors and inputs that are left out.
Values OptionalHasElement(OnnxNode& node) {
  return {node.builder().Scalar(node.optional_input(0) ? 1 : 0, DType::kBool)};
}

}  // namespace

std::vector<Converter> ControlConverters() {
  return {
      {"Dropout", Dropout},
      {"Identity", Identity},
      {"If", If},
      {"Loop", Loop},
      {"OptionalGetElement", Identity},
      {"OptionalHasElement", OptionalHasElement},
      {"Scan", Scan},
  };
}

}  // namespace graphd::runtime::onnx_import
