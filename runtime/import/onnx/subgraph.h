#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <optional>

#include "runtime/import/onnx/onnx_node.h"

namespace graphd::runtime::onnx_import {

// Builds a function for If or While. The outer values that it uses become its last parameters.
class Subgraph {
 public:
  // Appends the outer values that it uses to `captured`, unless they are there.
  Subgraph(OnnxNode& node, std::string_view name, Values& captured);

  Value AddParameter(DType dtype, const Shape& shape);
  Value Capture(Value outer);
  // Returns the graph's outputs.
  Values Translate(const onnx::GraphProto& graph, const Values& inputs = {});
  void AddResults(const Values& results);
  // Call once nothing more will be captured, here or by a function that shares the list.
  FunctionPtr Finish();

 private:
  Value Placeholder(DType dtype, const Shape& shape);

  OnnxNode& node_;
  Values& captured_;
  Function function_;
  ListBuilder builder_;
  absl::flat_hash_map<Endpoint, Value> captures_;
};

// What one round of a loop gives.
struct Round {
  Values state;
  Values rows;  // Each is stacked with those of the other rounds, along a new first axis.
  std::optional<Value> goes_on = {};
};

// Spells a round in `body`. It is called again if the state turns out to change its shape.
using RoundBuilder = std::function<Round(Subgraph& body, Value index, const Values& state)>;

// A loop of at most `limit` rounds. Returns the last state and the stacked rows.
Round Repeat(OnnxNode& node, Value limit, const Values& state, const RoundBuilder& build_round);

}  // namespace graphd::runtime::onnx_import
