#include "runtime/graph/row_program.h"

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/views.h"
#include "runtime/kernels/rounding.h"

namespace graphd::runtime {
namespace {

Tensor UnitsOf(const Tensor& tensor, int64_t units, int64_t first, int64_t count) {
  const int64_t rows = tensor.dim(0) / units;
  return kernels::Narrowed(tensor, 0, first * rows, count * rows);
}

// Fills in the value of each node. The last read of one takes it, so that it can be overwritten.
void Evaluate(const RowProgram& program, std::vector<Tensor>& values,
              const kernels::Workspace& workspace) {
  std::vector<int> reads_left = program.reads;
  Operands operands;
  for (const auto& node : std::span(program.nodes).subspan(program.splits.size())) {
    if (node->Is("Const")) continue;
    for (const Endpoint input : node->inputs) {
      Tensor& value = values[input.node->id];
      if (input.node->Is("Const")) {
        operands.inputs.push_back(*input.constant());
      } else {
        operands.inputs.push_back(--reads_left[input.node->id] > 0 ? value : std::move(value));
      }
    }
    KernelContext::Run(*node, operands, workspace, nullptr);
    values[node->id] = std::move(operands.outputs[0]);
  }
}

}  // namespace

void RowProgram::Run(std::span<const Tensor> inputs, std::span<Tensor> outputs,
                     const kernels::Workspace& workspace) const {
  const kernels::Workspace serial = workspace.Serial();
  workspace.ForEachTask(kernels::DivideUp(units, tile_units), [&](int64_t tile) {
    // All tiles have one shape, so the last starts early, and drops what the one before has done.
    const int64_t wanted = tile * tile_units;
    const int64_t first = std::min(wanted, units - tile_units);
    const int64_t count = first + tile_units - wanted;
    std::vector<Tensor> values(nodes.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      values[i] = splits[i] ? UnitsOf(inputs[i], units, first, tile_units) : inputs[i];
    }
    Evaluate(*this, values, serial);
    for (size_t i = 0; i < outputs.size(); ++i) {
      Tensor part = UnitsOf(outputs[i], units, wanted, count);
      kernels::Copy(UnitsOf(values[results[i]->id], tile_units, wanted - first, count), part,
                    serial);
    }
  });
}

}  // namespace graphd::runtime
