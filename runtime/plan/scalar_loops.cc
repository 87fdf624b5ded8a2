#include "runtime/plan/scalar_loops.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cstring>

#include "runtime/graph/scalar_program.h"
#include "runtime/plan/fusions/rewriter.h"
#include "runtime/plan/lower.h"
#include "runtime/plan/reach.h"

namespace graphd::runtime {
namespace {

using Kind = ScalarProgram::Instruction::Kind;
using Registers = std::vector<int>;

// Functions are compiled anew for each caller, so their nodes could multiply.
constexpr int64_t kMostNodes = 1 << 14;

bool MayBeScalar(const TensorType& type) {
  return type.dtype < DType::kString && type.shape.rank() == 0;
}

const Function& FunctionOf(const Node& node, std::string_view attribute) {
  return *std::get<FunctionPtr>(node.AttrNamed(attribute));
}

// Each method adds instructions, and returns the registers of the results. They fail with
// kUnsupported on what is not a matter of scalars.
class Compiler {
 public:
  explicit Compiler(const PlanOptions& options) : options_(options) {}

  std::shared_ptr<ScalarProgram> Compile(const Node& loop) {
    Loop(loop, NewRegisters(loop.inputs.size()));
    return std::move(program_);
  }

 private:
  // Updates `values` in place.
  Registers Loop(const Node& node, Registers values) {
    const int start = Here();
    const Function& condition = FunctionOf(node, "cond");
    const int leave = JumpUnless(Call(condition, values)[0], condition.results[0]);
    // By way of fresh registers, since a body may exchange its values.
    Assign(values, Copied(Call(FunctionOf(node, "body"), values)));
    Add({Kind::kJump, start});
    LandHere(leave);
    return values;
  }

  Registers Branch(const Node& node, const Registers& inputs) {
    const Registers arguments(inputs.begin() + 1, inputs.end());
    Registers results = NewRegisters(node.outputs.size());
    const int to_else = JumpUnless(inputs[0], node.inputs[0]);
    Assign(results, Call(FunctionOf(node, "then_branch"), arguments));
    const int to_end = Add({Kind::kJump});
    LandHere(to_else);
    Assign(results, Call(FunctionOf(node, "else_branch"), arguments));
    LandHere(to_end);
    return results;
  }

  Registers Call(const Function& function, const Registers& arguments) {
    const auto is_scalar = [](const Node* parameter) { return MayBeScalar(parameter->outputs[0]); };
    Expect(!function.stateful && std::ranges::all_of(function.parameters, is_scalar));
    const Draft draft = Lower(CutOf(function), options_);
    Expect((nodes_ += std::ssize(draft.nodes)) <= kMostNodes);
    std::vector<Registers> outputs;  // By node.
    const auto registers_of = [&](const Endpoints& values) {
      Registers found;
      for (const Endpoint value : values) found.push_back(outputs[value.node->id][value.index]);
      return found;
    };
    for (const int argument : arguments) outputs.push_back({argument});
    for (size_t id = arguments.size(); id < draft.nodes.size(); ++id) {
      outputs.push_back(Apply(*draft.nodes[id], registers_of(draft.nodes[id]->inputs)));
    }
    return registers_of(draft.fetches);
  }

  Registers Apply(const Node& node, const Registers& inputs) {
    Expect(std::ranges::all_of(node.outputs, MayBeScalar) && !node.device);
    if (node.Is("Identity") || node.Is("EnsureShape") || node.Is("NoOp")) return inputs;
    if (node.Is("While")) return Loop(node, Copied(inputs));
    if (node.Is("If")) return Branch(node, inputs);
    Registers result = NewRegisters(1);
    if (node.Is("Const")) {
      const Tensor& value = node.attr(kValueAttr);
      std::memcpy(&program_->registers.back(), value.data(), value.bytes());
      return result;
    }
    ScalarProgram::Instruction instruction{
        .kind = Kind::kApply, .result = result[0], .node = node.name, .op = node.written_op->name};
    if (node.op->loop) instruction.loop = node.op->loop(node);
    if (!instruction.loop && node.op->scalar_loop) instruction.loop = node.op->scalar_loop(node);
    Expect(static_cast<bool>(instruction.loop));
    std::ranges::copy(inputs, instruction.operands.begin());
    Add(std::move(instruction));
    return result;
  }

  static void Expect(bool holds) { Require(holds, kUnsupported, "not a loop over scalars"); }

  Registers NewRegisters(size_t count) {
    Registers registers;
    while (registers.size() < count) {
      registers.push_back(static_cast<int>(program_->registers.size()));
      program_->registers.push_back(0);
    }
    return registers;
  }
  Registers Copied(const Registers& from) {
    Registers to = NewRegisters(from.size());
    Assign(to, from);
    return to;
  }
  void Assign(const Registers& to, const Registers& from) {
    for (size_t i = 0; i < to.size(); ++i) Add({Kind::kCopy, to[i], {from[i]}});
  }

  int JumpUnless(int truth, Endpoint value) {
    Expect(value.type().dtype == DType::kBool);
    return Add({Kind::kJumpUnless, 0, {truth}});
  }
  void LandHere(int jump) { program_->instructions[jump].result = Here(); }
  int Here() const { return static_cast<int>(program_->instructions.size()); }
  int Add(ScalarProgram::Instruction instruction) {
    program_->instructions.push_back(std::move(instruction));
    return Here() - 1;
  }

  const PlanOptions& options_;
  std::shared_ptr<ScalarProgram> program_ = std::make_shared<ScalarProgram>();
  int64_t nodes_ = 0;
};

// Null if there is none. A fault in a function is for the plain loop to report, if it calls it.
std::shared_ptr<ScalarProgram> TryToCompile(const Node& loop, const PlanOptions& options) {
  try {
    return Compiler(options).Compile(loop);
  } catch (const Error&) {
    options.workspace.CheckCancelled();
    return nullptr;
  }
}

}  // namespace

void CompileScalarLoops(Draft& draft, const PlanOptions& options) {
  Rewriter::Apply(draft, options.workspace, [&](Rewriter& rewriter, const Node& node) {
    if (!node.Is("While") || !std::ranges::all_of(node.outputs, MayBeScalar)) return;
    auto program = TryToCompile(node, options);
    if (!program) return;
    rewriter.Replace(
        "_ScalarWhile", node.inputs,
        {{"cond", node.AttrNamed("cond")},
         {"body", node.AttrNamed("body")},
         {"program", Tensor::FromResource(std::move(program), options.workspace.account())}});
  });
}

}  // namespace graphd::runtime
