#include "runtime/graph/kernel_context.h"

#include <algorithm>

#include "runtime/kernels/movement/copy.h"

namespace graphd::runtime {

void KernelContext::Run(const Node& node, Operands& operands, const kernels::Workspace& workspace,
                        StepServices* services) {
  KernelContext context(node, operands, workspace, services);
  context.MakeInputsDense();
  if (!node.settled) context.InferOutputs();
  operands.outputs.clear();
  operands.outputs.resize(node.outputs.size());
  if (context.HasNothingToCompute()) {
    for (int i = 0; i < context.num_outputs(); ++i) context.AllocateOutput(i);
  } else {
    node.op->kernel(context);
    context.CopyBorrowedStrings();
  }
  operands.inputs.clear();
}

Tensor KernelContext::TakeWritableInput(int index) {
  if (input(index).exclusive()) return TakeInput(index);
  // Not Clone, whose strings would be taken for finished although the kernel adds others.
  Tensor copy = Tensor::Allocate(input(index).dtype(), input(index).shape(), account());
  kernels::Copy(input(index), copy, workspace_);
  return copy;
}

Tensor& KernelContext::AllocateOutput(int index) {
  const TensorType& type = output_type(index);
  for (int i = 0; i < num_inputs(); ++i) {
    const Tensor& candidate = input(i);
    if (candidate.exclusive() && candidate.dtype() == type.dtype &&
        candidate.shape() == type.shape && InputHas(i, kOverwrite)) {
      return operands_.outputs[index] = candidate;
    }
  }
  return AllocateOutput(index, type.shape);
}

Tensor& KernelContext::AllocateOutput(int index, Shape shape) {
  SetOutput(index, Tensor::Allocate(output_type(index).dtype, std::move(shape), account()));
  return operands_.outputs[index];
}

bool KernelContext::InputHas(int index, unsigned flags) const {
  return (node_.op->ArgAt(index, num_inputs()).flags & flags) != 0;
}

void KernelContext::MakeInputsDense() {
  for (int i = 0; i < num_inputs(); ++i) {
    if (!input(i).dense() && !InputHas(i, kStrided | kShapeOnly)) {
      operands_.inputs[i] = kernels::Clone(input(i), workspace_);
    }
  }
}

void KernelContext::InferOutputs() {
  InferContext context(node_, operands_.output_types, operands_.inputs);
  node_.op->infer(context);
  output_types_ = &operands_.output_types;
}

bool KernelContext::HasNothingToCompute() const {
  const auto is_empty = [](const TensorType& type) {
    return std::ranges::find(type.shape, 0) != type.shape.end() && type.shape.is_known();
  };
  return !node_.stateful && num_outputs() > 0 && std::ranges::all_of(*output_types_, is_empty);
}

// A kernel moves strings as views of its inputs, which are about to go.
void KernelContext::CopyBorrowedStrings() {
  for (Tensor& output : operands_.outputs) {
    if (output.dtype() == DType::kString && !output.owns_strings()) {
      output = kernels::Clone(output, workspace_);
    }
  }
}

}  // namespace graphd::runtime
