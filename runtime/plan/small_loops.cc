#include "runtime/plan/small_loops.h"

#include <algorithm>

#include "runtime/graph/inference.h"
#include "runtime/graph/loop_program.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/plan/fusions/rewriter.h"
#include "runtime/plan/lower.h"
#include "runtime/plan/reach.h"

namespace graphd::runtime {
namespace {

using Instruction = LoopProgram::Instruction;
using Kind = Instruction::Kind;
using Registers = std::vector<int>;

// Functions are compiled anew for each caller, so their nodes could multiply.
constexpr size_t kMostNodes = 1 << 12;
// Past these, the work dwarfs what registers save, and the plain loop has its fusions.
constexpr int64_t kMostElementsWritten = 256;
constexpr int64_t kMostElementsRead = 1 << 18;

void Expect(bool holds) { Require(holds, kUnsupported, "not a loop over small tensors"); }

void ExpectAtMost(int64_t elements, const TensorType& type) {
  const int64_t size = type.shape.num_elements();
  Expect(type.dtype < DType::kString && size > 0 && size <= elements);
}

const Function& FunctionOf(const Node& node, std::string_view attribute) {
  return *std::get<FunctionPtr>(node.AttrNamed(attribute));
}

// Null unless the node maps its inputs element by element, each of them whole or a single one.
kernels::MapLoop LoopOf(const Node& node) {
  if (!node.op->loop) return {};
  const int64_t size = node.outputs[0].shape.num_elements();
  for (const Endpoint input : node.inputs) {
    const int64_t input_size = input.type().shape.num_elements();
    if (input_size != 1 && input_size != size) return {};
  }
  const kernels::MapLoop loop = node.op->loop(node);
  return !loop && size == 1 && node.op->scalar_loop ? node.op->scalar_loop(node) : loop;
}

// Each method adds instructions, and returns the registers of the results.
class Compiler {
 public:
  explicit Compiler(const PlanOptions& options) : options_(options) {}

  std::shared_ptr<LoopProgram> Compile(const Node& loop) {
    Registers values;
    for (const Endpoint input : loop.inputs) {
      const TensorType& type = input.type();
      values.push_back(
          NewRegister(TensorType{type.dtype, type.shape.has_rank() ? type.shape : Shape()}));
    }
    Loop(loop, values);
    return std::move(program_);
  }

 private:
  // Updates `values` in place.
  Registers Loop(const Node& node, Registers values) {
    const int start = Here();
    const int leave = JumpUnless(Call(FunctionOf(node, "cond"), values)[0]);
    Registers next = Call(FunctionOf(node, "body"), values);
    // A body may exchange its values.
    for (size_t i = 0; i < next.size(); ++i) {
      if (next[i] != values[i] && std::ranges::count(values, next[i]) > 0)
        next[i] = Copied(next[i]);
    }
    Assign(values, next);
    Add({Kind::kJump, start});
    LandHere(leave);
    return values;
  }

  Registers Branch(const Node& node, const Registers& inputs) {
    const Registers arguments(inputs.begin() + 1, inputs.end());
    const int to_else = JumpUnless(inputs[0]);
    Registers results = Call(FunctionOf(node, "then_branch"), arguments);
    for (int& result : results) result = Copied(result);
    const int to_end = Add({Kind::kJump});
    LandHere(to_else);
    Assign(results, Call(FunctionOf(node, "else_branch"), arguments));
    LandHere(to_end);
    return results;
  }

  Registers Call(const Function& function, const Registers& arguments) {
    std::vector<Registers> outputs;  // By node.
    for (size_t i = 0; i < arguments.size(); ++i) {
      Expect(function.parameters[i]->outputs[0].shape.Admits(TypeOf(arguments[i]).shape));
      outputs.push_back({arguments[i]});
    }
    const auto registers_of = [&](const Endpoints& values) {
      Registers found;
      for (const Endpoint value : values) found.push_back(outputs[value.node->id][value.index]);
      return found;
    };
    const Draft draft = Lower(CutOf(function), options_);
    Expect((nodes_seen_ += draft.nodes.size() + 1) <= kMostNodes);
    for (size_t id = arguments.size(); id < draft.nodes.size(); ++id) {
      outputs.push_back(Apply(*draft.nodes[id], registers_of(draft.nodes[id]->inputs)));
    }
    return registers_of(draft.fetches);
  }

  Registers Apply(const Node& given, Registers inputs) {
    Expect(!given.device);
    if (given.Is("Identity") || given.Is("NoOp")) return inputs;
    if (given.Is("If")) return Branch(given, inputs);
    if (given.Is("While")) {
      for (int& input : inputs) input = Copied(input);
      return Loop(given, inputs);
    }
    Expect(given.Callees().empty());
    Node copy{
        .name = given.name, .op = given.op, .attrs = given.attrs, .written_op = given.written_op};
    for (const int input : inputs) copy.inputs.push_back(program_->registers[input].type);
    if (given.Is("Const")) {
      ExpectAtMost(kMostElementsRead, given.outputs[0]);
      copy.attrs[0] = kernels::Dense(given.attr(kValueAttr), options_.workspace);
      return {NewRegister(Endpoint{&Keep(std::move(copy))})};
    }
    const Node& node = Keep(std::move(copy));
    Registers results;
    for (const Endpoint output : OutputsOf(node))
      MarkWritten(results.emplace_back(NewRegister(output)));
    Expect(!results.empty());
    const kernels::MapLoop loop = LoopOf(node);
    Add({loop ? Kind::kLoop : Kind::kKernel,
         results[0],
         {inputs.begin(), inputs.end()},
         &node,
         loop});
    return results;
  }

  const Node& Keep(Node node) {
    Node& kept = *program_->nodes.emplace_back(std::make_unique<Node>(std::move(node)));
    InferNode(kept, options_.workspace);
    return kept;
  }

  const TensorType& TypeOf(int place) const { return program_->registers[place].type.type(); }
  int NewRegister(Endpoint type) {
    ExpectAtMost(kMostElementsRead, type.type());
    program_->registers.push_back({type});
    return static_cast<int>(program_->registers.size()) - 1;
  }
  int NewRegister(const TensorType& type) {
    return NewRegister(
        Endpoint{&Keep({.op = &FindOp("Placeholder"), .attrs = {type.dtype, type.shape}})});
  }
  void MarkWritten(int place) {
    ExpectAtMost(kMostElementsWritten, TypeOf(place));
    program_->registers[place].written = true;
  }

  int Copied(int from) {
    const int to = NewRegister(TypeOf(from));
    Assign({to}, {from});
    return to;
  }
  void Assign(const Registers& to, const Registers& from) {
    for (size_t i = 0; i < to.size(); ++i) {
      if (to[i] == from[i]) continue;
      Expect(TypeOf(to[i]).shape == TypeOf(from[i]).shape);
      MarkWritten(to[i]);
      Add({Kind::kCopy, to[i], {from[i]}});
    }
  }

  int JumpUnless(int truth) {
    Expect(TypeOf(truth).dtype == DType::kBool && TypeOf(truth).shape == Shape());
    return Add({Kind::kJumpUnless, 0, {truth}});
  }
  void LandHere(int jump) { program_->instructions[jump].result = Here(); }
  int Here() const { return static_cast<int>(program_->instructions.size()); }
  int Add(Instruction instruction) {
    program_->instructions.push_back(std::move(instruction));
    return Here() - 1;
  }

  const PlanOptions& options_;
  std::shared_ptr<LoopProgram> program_ = std::make_shared<LoopProgram>();
  size_t nodes_seen_ = 0;
};

// Null if there is none. A fault in a function is for the plain loop to report, if it calls it.
std::shared_ptr<LoopProgram> TryToCompile(const Node& loop, const PlanOptions& options) {
  try {
    return Compiler(options).Compile(loop);
  } catch (const Error&) {
    options.workspace.CheckCancelled();
    return nullptr;
  }
}

}  // namespace

void CompileSmallLoops(Draft& draft, const PlanOptions& options) {
  Rewriter::Apply(draft, options.workspace, [&](Rewriter& rewriter, const Node& node) {
    if (!node.Is("While") || node.stateful) return;
    auto program = TryToCompile(node, options);
    if (!program) return;
    rewriter.Replace(
        "_SmallWhile", node.inputs,
        {{"cond", node.AttrNamed("cond")},
         {"body", node.AttrNamed("body")},
         {"program", Tensor::FromResource(std::move(program), options.workspace.account())}});
  });
}

}  // namespace graphd::runtime
