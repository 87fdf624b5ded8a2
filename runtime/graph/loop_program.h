#pragma once

#include <span>
#include <vector>

#include "runtime/graph/node.h"
#include "runtime/kernels/workspace.h"

namespace graphd::runtime {

// A loop over small tensors of fixed shapes, as instructions on registers. Element-wise nodes call
// their ops' own loops and allocate nothing; any other runs its kernel. A plan gives one to the op
// _SmallWhile.
struct LoopProgram : Resource {
  struct Register {
    Endpoint type;  // And the value, for a constant.
    bool written = false;
  };

  struct Instruction {
    enum class Kind { kLoop, kKernel, kCopy, kJump, kJumpUnless };

    Kind kind;
    int result = 0;  // The first register written, or the instruction to jump to.
    absl::InlinedVector<int, kernels::kMaxMapInputs> operands;
    const Node* node = nullptr;
    kernels::MapLoop loop;
  };

  // Whether the values have the shapes that the program is for.
  bool Takes(std::span<const Tensor> values) const;
  // Replaces the values that the loop starts with by those that it ends with.
  void Run(std::span<Tensor> values, const kernels::Workspace& workspace) const;

  NodeList nodes;                   // Those of the functions, with every shape known.
  std::vector<Register> registers;  // The first are the loop's values.
  std::vector<Instruction> instructions;
};

}  // namespace graphd::runtime
