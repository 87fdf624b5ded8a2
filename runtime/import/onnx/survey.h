#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "runtime/import/onnx/model_file.h"

namespace graphd::runtime::onnx_import {

// The name of an op among the converters.
std::string QualifiedOp(const onnx::NodeProto& node);

struct LocalFunction {
  const onnx::FunctionProto* proto;
  std::vector<onnx::AttributeProto> defaults;
  int opset;
  bool reached = false;
};

// A first walk over all that a model's graph reaches, so that a model we cannot run is refused
// before any weight is read, and with everything that it lacks.
class Survey {
 public:
  // Fails with kUnsupported on ops or an opset that we do not have.
  explicit Survey(const onnx::ModelProto& model);

  // The version of the standard operator set.
  int opset() const { return opset_; }
  // Null unless the node calls a function of the model.
  const LocalFunction* CalleeOf(const onnx::NodeProto& node) const;
  const std::vector<const onnx::TensorProto*>& tensors() const { return tensors_; }

 private:
  using FunctionId = std::tuple<std::string, std::string, std::string>;  // Domain, name, overload.

  void Visit(const onnx::GraphProto& graph);
  void Visit(const onnx::NodeProto& node);
  void Visit(const onnx::AttributeProto& attribute);
  void Visit(const onnx::SparseTensorProto& tensor);

  int opset_;
  std::map<FunctionId, LocalFunction> functions_;
  std::vector<const LocalFunction*> unvisited_;
  std::vector<const onnx::TensorProto*> tensors_;
  std::set<std::string> missing_ops_;
};

}  // namespace graphd::runtime::onnx_import
