// Ops that pass values on, or choose between them.

#include "runtime/import/onnx/converters.h"
#include "runtime/import/onnx/idioms.h"
#include "runtime/import/onnx/scope.h"

namespace graphd::runtime::onnx_import {
namespace {

// A subgraph as a function. The outer values that it uses become parameters.
class Branch {
 public:
  // Appends the outer values that it uses to `captured`, unless they are there.
  Branch(OnnxNode& node, std::string_view attribute, Values& captured)
      : function_{.name = fmt::format("{}/{}", node.scope().node_name(), attribute)},
        builder_(function_.nodes, node.builder().workspace()) {
    Scope scope(node.scope(), builder_, [&](Value outer) {
      if (outer.constant() != nullptr) return builder_.Constant(*outer.constant());
      if (std::ranges::count(captured, outer.endpoint(), &Value::endpoint) == 0) {
        captured.push_back(outer);
      }
      return ParameterFor(outer);
    });
    for (const Value result : scope.Translate(node.Graph(attribute))) {
      function_.results.push_back(result.endpoint());
    }
  }

  FunctionPtr Finish(const Values& arguments) {
    for (const Value argument : arguments) {
      function_.parameters.push_back(ParameterFor(argument).endpoint().node);
    }
    return FinishFunction(std::move(function_));
  }

 private:
  Value ParameterFor(Value outer) {
    const auto [parameter, is_new] = parameters_.try_emplace(outer.endpoint());
    if (is_new) {
      parameter->second =
          builder_.Op("Placeholder", {}, {{"dtype", outer.dtype()}, {"shape", outer.shape()}});
    }
    return parameter->second;
  }

  Function function_;
  ListBuilder builder_;
  absl::flat_hash_map<Endpoint, Value> parameters_;
};

Values If(OnnxNode& node) {
  const Value condition = AsScalar(node.input(0));
  if (const Tensor* known = condition.constant()) {
    const onnx::GraphProto& then_graph = node.Graph("then_branch");
    const onnx::GraphProto& else_graph = node.Graph("else_branch");
    Scope scope(node.scope(), node.scope().builder());
    return scope.Translate(known->scalar<bool>() ? then_graph : else_graph);
  }
  Values inputs;
  Branch then_branch(node, "then_branch", inputs);
  Branch else_branch(node, "else_branch", inputs);
  NamedAttrs branches = {{"then_branch", then_branch.Finish(inputs)},
                         {"else_branch", else_branch.Finish(inputs)}};
  inputs.insert(inputs.begin(), condition);
  return node.builder().MultiOp("If", inputs, std::move(branches));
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
  return {data, node.Op("Fill", {ShapeOf(data), node.builder().Scalar(1, DType::kBool)})};
}

}  // namespace

std::vector<Converter> ControlConverters() {
  return {
      {"Dropout", Dropout},
      {"Identity", [](OnnxNode& node) { return Values{node.input(0)}; }},
      {"If", If},
  };
}

}  // namespace graphd::runtime::onnx_import
