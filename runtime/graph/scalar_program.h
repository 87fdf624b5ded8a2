#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "runtime/core/tensor.h"
#include "runtime/kernels/elementwise/map_loops.h"
#include "runtime/kernels/workspace.h"

namespace graphd::runtime {

// A loop over scalars, as instructions on registers: a turn allocates nothing. The arithmetic is
// the ops' own loops, so it gives their bits. A plan gives it to the op _ScalarWhile.
struct ScalarProgram : Resource {
  using Register = uint64_t;  // Holds a number of any type in its first bytes.

  struct Instruction {
    enum class Kind { kApply, kCopy, kJump, kJumpUnless };

    Kind kind;
    int result = 0;  // A register, or the instruction to jump to.
    std::array<int, kernels::kMaxMapInputs> operands = {};
    kernels::MapLoop loop;
    // The node to blame if the loop fails.
    std::string node;
    std::string_view op;
  };

  // Replaces the scalars that a loop starts with by those that it ends with.
  void Run(std::span<Tensor> values, const kernels::Workspace& workspace) const;

  std::vector<Register> registers;  // As they start. The first are the loop's values.
  std::vector<Instruction> instructions;
};

}  // namespace graphd::runtime
