#include "runtime/graph/loop_program.h"

#include <algorithm>
#include <cstring>

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/movement/copy.h"

namespace graphd::runtime {
namespace {

using Instruction = LoopProgram::Instruction;
using Kind = Instruction::Kind;

constexpr unsigned kJumpsBetweenChecks = 64;

class Machine {
 public:
  Machine(const LoopProgram& program, std::vector<Tensor>& file,
          const kernels::Workspace& workspace)
      : instructions_(program.instructions), file_(file), workspace_(workspace) {
    for (const Instruction& instruction : instructions_) runs_.push_back(Resolve(instruction));
  }

  void Run() {
    size_t next = 0;
    try {
      while (next < instructions_.size()) next = Execute(next);
    } catch (const Error& error) {
      const Node* node = instructions_[next].node;
      throw node != nullptr ? error.AtNode(node->name, node->written_op->name) : error;
    }
  }

 private:
  // Where the operands lie. For a copy, `count` is in bytes.
  kernels::MapRun Resolve(const Instruction& instruction) const {
    kernels::MapRun run{};
    if (instruction.kind == Kind::kKernel || instruction.kind == Kind::kJump) return run;
    if (instruction.kind != Kind::kJumpUnless) {
      Tensor& result = file_[instruction.result];
      run.output = result.mutable_data();
      run.count = instruction.kind == Kind::kCopy ? result.bytes() : result.size();
    }
    for (size_t i = 0; i < instruction.operands.size(); ++i) {
      const Tensor& operand = file_[instruction.operands[i]];
      run.inputs[i] = operand.data();
      run.repeats[i] = operand.size() < run.count;
    }
    return run;
  }

  // Returns the next instruction.
  size_t Execute(size_t index) {
    const Instruction& instruction = instructions_[index];
    const kernels::MapRun& run = runs_[index];
    switch (instruction.kind) {
      case Kind::kLoop:
        instruction.loop.run(run);
        break;
      case Kind::kKernel:
        RunKernel(instruction);
        break;
      case Kind::kCopy:
        std::memcpy(run.output, run.inputs[0], run.count);
        break;
      case Kind::kJumpUnless:
        return *static_cast<const bool*>(run.inputs[0]) ? index + 1 : instruction.result;
      case Kind::kJump:
        if (++jumps_ % kJumpsBetweenChecks == 0) workspace_.CheckCancelled();
        return instruction.result;
    }
    return index + 1;
  }

  void RunKernel(const Instruction& instruction) {
    workspace_.CheckCancelled();
    for (const int operand : instruction.operands) operands_.inputs.push_back(file_[operand]);
    KernelContext::Run(*instruction.node, operands_, workspace_, nullptr);
    for (size_t i = 0; i < operands_.outputs.size(); ++i) {
      kernels::Copy(operands_.outputs[i], file_[instruction.result + i], workspace_);
    }
  }

  const std::vector<Instruction>& instructions_;
  std::vector<Tensor>& file_;
  const kernels::Workspace& workspace_;
  std::vector<kernels::MapRun> runs_;
  Operands operands_;
  unsigned jumps_ = 0;
};

}  // namespace

bool LoopProgram::Takes(std::span<const Tensor> values) const {
  const auto fits = [](const Tensor& value, const Register& place) {
    return value.shape() == place.type.type().shape;
  };
  return std::equal(values.begin(), values.end(), registers.begin(), fits);
}

void LoopProgram::Run(std::span<Tensor> values, const kernels::Workspace& workspace) const {
  std::vector<Tensor> file;
  for (const auto& [type, written] : registers) {
    if (file.size() < values.size()) {
      const Tensor& value = values[file.size()];
      file.push_back(written ? kernels::Clone(value, workspace) : kernels::Dense(value, workspace));
    } else if (written) {
      file.push_back(Tensor::Allocate(type.type().dtype, type.type().shape, workspace.account()));
    } else {
      file.push_back(*type.constant());
    }
  }
  Machine(*this, file, workspace).Run();
  std::move(file.begin(), file.begin() + std::ssize(values), values.begin());
}

}  // namespace graphd::runtime
