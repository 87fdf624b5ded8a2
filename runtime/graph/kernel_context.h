#pragma once

#include <vector>

#include "runtime/graph/infer_context.h"
#include "runtime/graph/step_services.h"
#include "runtime/kernels/workspace.h"

namespace graphd::runtime {

// The tensors of one running node. An executor reuses one for all nodes, so that they allocate
// nothing here.
struct Operands {
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
  InferContext::Types output_types;
};

// What a kernel sees. The inputs have passed the op's shape rule.
class KernelContext {
 public:
  // Runs the node's kernel on `operands.inputs`, consuming them, and fills `operands.outputs`.
  // Only stateful nodes and those that call functions need `services`.
  static void Run(const Node& node, Operands& operands, const kernels::Workspace& workspace,
                  StepServices* services);

  template <class T>
  const T& attr(const Attr<T>& spec) const {
    return node_.attr(spec);
  }
  const Node& node() const { return node_; }
  const std::string& node_name() const { return node_.name; }

  int num_inputs() const { return static_cast<int>(operands_.inputs.size()); }
  const Tensor& input(int index) const { return operands_.inputs[index]; }
  std::span<const Tensor> inputs() const { return operands_.inputs; }
  // Gives up the context's reference, so that the tensor can be exclusive.
  Tensor TakeInput(int index) { return std::move(operands_.inputs[index]); }
  // Takes the input if nothing else can see it, and otherwise copies it.
  Tensor TakeWritableInput(int index);

  int num_outputs() const { return static_cast<int>(output_types_->size()); }
  // As the shape rule gave it for these inputs.
  const TensorType& output_type(int index) const { return (*output_types_)[index]; }
  const Shape& output_shape(int index) const { return output_type(index).shape; }

  // A dense, uninitialised output of the rule's type and shape. It may be a kOverwrite input.
  Tensor& AllocateOutput(int index);
  // For a shape that depends on the data.
  Tensor& AllocateOutput(int index, Shape shape);
  // For a view of an input, or a tensor from elsewhere.
  void SetOutput(int index, Tensor tensor) { operands_.outputs[index] = std::move(tensor); }

  const kernels::Workspace& workspace() const { return workspace_; }
  const Account& account() const { return workspace_.account(); }
  StepServices& services() const { return *services_; }
  SessionState& session() const { return services_->session(); }

 private:
  KernelContext(const Node& node, Operands& operands, const kernels::Workspace& workspace,
                StepServices* services)
      : node_(node), operands_(operands), workspace_(workspace), services_(services) {}

  bool InputHas(int index, unsigned flags) const;
  void MakeInputsDense();
  void InferOutputs();
  bool HasNothingToCompute() const;
  void CopyBorrowedStrings();

  const Node& node_;
  Operands& operands_;
  const kernels::Workspace& workspace_;
  StepServices* const services_;
  const InferContext::Types* output_types_ = &node_.outputs;
};

}  // namespace graphd::runtime
