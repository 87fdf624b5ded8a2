#include "runtime/graph/scalar_program.h"

#include <cstring>

namespace graphd::runtime {
namespace {

constexpr unsigned kJumpsBetweenChecks = 1024;

}  // namespace

void ScalarProgram::Run(std::span<Tensor> values, const kernels::Workspace& workspace) const {
  using Kind = Instruction::Kind;
  std::vector<Register> file = registers;
  for (size_t i = 0; i < values.size(); ++i)
    std::memcpy(&file[i], values[i].data(), values[i].bytes());
  unsigned jumps = 0;
  for (size_t next = 0; next < instructions.size();) {
    const Instruction& instruction = instructions[next++];
    const auto [a, b, c] = instruction.operands;
    switch (instruction.kind) {
      case Kind::kApply:
        try {
          instruction.loop.run({{&file[a], &file[b], &file[c]}, {}, &file[instruction.result], 1});
        } catch (const Error& error) {
          throw error.AtNode(instruction.node, instruction.op);
        }
        break;
      case Kind::kCopy:
        file[instruction.result] = file[a];
        break;
      case Kind::kJumpUnless:
        if (!*reinterpret_cast<const unsigned char*>(&file[a])) next = instruction.result;
        break;
      case Kind::kJump:
        if (++jumps % kJumpsBetweenChecks == 0) workspace.CheckCancelled();
        next = instruction.result;
        break;
    }
  }
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = Tensor::FromBytes(values[i].dtype(), {},
                                  std::as_bytes(std::span(&file[i], 1)).first(values[i].bytes()),
                                  workspace.account());
  }
}

}  // namespace graphd::runtime
