#include "runtime/import/function_builder.h"

#include <algorithm>

namespace graphd::runtime {

FunctionBuilder::FunctionBuilder(std::string name, std::vector<Value>& captured,
                                 const kernels::Workspace& workspace)
    : captured_(captured),
      function_{.name = std::move(name)},
      builder_(function_.nodes, workspace) {}

Value FunctionBuilder::AddParameter(DType dtype, const Shape& shape) {
  const Value parameter = Placeholder(dtype, shape);
  function_.parameters.push_back(parameter.endpoint().node);
  return parameter;
}

Value FunctionBuilder::Capture(Value outer) {
  if (outer.constant() != nullptr) return builder_.Constant(*outer.constant());
  const auto [capture, is_new] = captures_.try_emplace(outer.endpoint());
  if (is_new) {
    capture->second = Placeholder(outer.dtype(), outer.shape());
    if (std::ranges::count(captured_, outer.endpoint(), &Value::endpoint) == 0) {
      captured_.push_back(outer);
    }
  }
  return capture->second;
}

void FunctionBuilder::AddResults(const std::vector<Value>& results) {
  for (const Value result : results) function_.results.push_back(result.endpoint());
}

FunctionPtr FunctionBuilder::Finish() {
  for (const Value outer : std::vector(captured_)) {
    function_.parameters.push_back(Capture(outer).endpoint().node);
  }
  return FinishFunction(std::move(function_));
}

Value FunctionBuilder::Placeholder(DType dtype, const Shape& shape) {
  return builder_.Op("Placeholder", {}, {{"dtype", dtype}, {"shape", shape}});
}

}  // namespace graphd::runtime
