#pragma once

#include <functional>
#include <optional>

#include "runtime/import/function_builder.h"
#include "runtime/import/onnx/onnx_node.h"

namespace graphd::runtime::onnx_import {

// A function whose body is a graph of the model.
class Subgraph : public FunctionBuilder {
 public:
  Subgraph(OnnxNode& node, std::string_view name, Values& captured);

  // Returns the graph's outputs.
  Values Translate(const onnx::GraphProto& graph, const Values& inputs = {});
  Value Capture(Value outer) override;

 private:
  Scope& outer_scope_;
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
