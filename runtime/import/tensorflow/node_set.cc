#include "runtime/import/tensorflow/node_set.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <charconv>

#include "runtime/graph/op.h"
#include "runtime/import/tensorflow/tensors.h"

namespace graphd::runtime::tf_import {
namespace {

constexpr size_t kMaxNodes = 1 << 25;
constexpr int kMaxOutputs = 1 << 16;

Role RoleOf(std::string_view op) {
  static const absl::flat_hash_map<std::string_view, Role> roles = {
      {"Switch", Role::kSwitch},
      {"Merge", Role::kMerge},
      {"Enter", Role::kEnter},
      {"Exit", Role::kExit},
      {"NextIteration", Role::kNextIteration},
      {"LoopCond", Role::kLoopCond}};
  const auto found = roles.find(op.starts_with("Ref") ? op.substr(3) : op);
  return found != roles.end() ? found->second : Role::kPlain;
}

void TakeValue(SourceNode& node, const Intake& intake) {
  try {
    node.value =
        intake.constants.Intern(DecodeTensor(node.attr("value").tensor(), intake.workspace));
    node.def.mutable_attr()->erase("value");
  } catch (const Error& error) {
    if (!error.Is(kUnsupported)) throw;
  }
}

int IndexIn(std::string_view digits, std::string_view name) {
  int index = -1;
  const bool whole = std::from_chars(digits.begin(), digits.end(), index).ptr == digits.end();
  Require(whole && index >= 0 && index < kMaxOutputs, kUnknownNode, "there is no tensor '{}'",
          name);
  return index;
}

// An op with several named outputs has one tensor for each, and so has a function.
int OutputPosition(const SourceNode& node, std::string_view output,
                   const tensorflow::FunctionDefLibrary& library) {
  std::vector<std::string_view> names;
  if (node.role == Role::kSwitch) names = {"output_false", "output_true"};
  if (node.role == Role::kMerge) names = {"output", "value_index"};
  if (const OpDef* op = TryFindOp(node.op())) {
    names = op->outputs;
  } else if (names.empty()) {
    for (const tensorflow::FunctionDef& function : library.function()) {
      if (function.signature().name() != node.op()) continue;
      for (const auto& arg : function.signature().output_arg()) names.push_back(arg.name());
    }
  }
  if (names.size() < 2) return 0;
  const auto found = std::ranges::find(names, output);
  Require(found != names.end(), kUnsupported, "{} has no output '{}'", node.op(), output);
  return static_cast<int>(found - names.begin());
}

void Read(tensorflow::FunctionDef& def, const NodeSet::OutputFinder& find_output,
          const Intake& intake, SourceFunction& function) {
  NodeSet::Defs arguments;
  for (const auto& arg : def.signature().input_arg()) arguments.Add()->set_name(arg.name());
  function.num_arguments = arguments.size();
  function.nodes.Add(arguments, intake);
  function.nodes.Add(*def.mutable_node_def(), intake, find_output);
  for (const auto& arg : def.signature().output_arg()) {
    Require(def.ret().contains(arg.name()), kBadRequest, "output '{}' has no value", arg.name());
    function.results.push_back(function.nodes.FindTensor(def.ret().at(arg.name()), find_output));
  }
  for (const auto& effect : def.control_ret()) {
    function.effects.push_back(&function.nodes.FindNode(effect.second));
  }
}

}  // namespace

void NodeSet::Add(Defs& defs, const Intake& intake, const OutputFinder& find_output) {
  const size_t first = nodes_.size();
  Require(first + defs.size() <= kMaxNodes, kLimitExceeded, "a graph has at most {} nodes",
          kMaxNodes);
  absl::Cleanup undo = [&] {
    for (; nodes_.size() > first; nodes_.pop_back()) by_name_.erase(nodes_.back().name());
  };
  for (tensorflow::NodeDef& def : defs) {
    intake.workspace.CheckCancelled();
    Require(!by_name_.contains(def.name()), kBadRequest, "there is a node '{}' already",
            def.name());
    SourceNode& node = nodes_.emplace_back();
    node.def = std::move(def);
    node.id = static_cast<int>(nodes_.size()) - 1;
    node.role = RoleOf(node.op());
    by_name_.emplace(node.name(), &node);
  }
  for (size_t id = first; id < nodes_.size(); ++id) {
    SourceNode& node = nodes_[id];
    Blaming(node, "", [&] {
      Link(node, find_output);
      if (node.op() == "Const" || node.op() == "HostConst") TakeValue(node, intake);
    });
  }
  std::move(undo).Cancel();
}

const SourceNode* NodeSet::TryFindNode(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found != by_name_.end() ? found->second : nullptr;
}

const SourceNode& NodeSet::FindNode(std::string_view name) const {
  const SourceNode* node = TryFindNode(name);
  Require(node != nullptr, kUnknownNode, "there is no node '{}'", name);
  return *node;
}

SourceTensor NodeSet::FindTensor(std::string_view name, const OutputFinder& find_output) const {
  const size_t first = name.find(':');
  const size_t last = name.rfind(':');
  const SourceNode& node = FindNode(name.substr(0, first));
  if (first == std::string_view::npos) return {&node};
  const int index = IndexIn(name.substr(last + 1), name);
  if (first == last) return {&node, index};
  Require(find_output != nullptr, kUnknownNode, "there is no tensor '{}'", name);
  return {&node, index + find_output(node, name.substr(first + 1, last - first - 1))};
}

void NodeSet::Link(SourceNode& node, const OutputFinder& find_output) const {
  for (const std::string_view input : node.def.input()) {
    if (input.starts_with('^')) {
      node.control_inputs.push_back(&FindNode(input.substr(1)));
    } else {
      node.inputs.push_back(FindTensor(input, find_output));
    }
  }
}

Library ReadNewFunctions(tensorflow::FunctionDefLibrary& given, const Library& known,
                         const Intake& intake) {
  const auto find_output = [&](const SourceNode& node, std::string_view output) {
    return OutputPosition(node, output, given);
  };
  Library added;
  for (tensorflow::FunctionDef& def : *given.mutable_function()) {
    if (known.contains(def.signature().name())) continue;
    auto function = std::make_unique<SourceFunction>();
    try {
      Read(def, find_output, intake, *function);
    } catch (const Error& error) {
      if (error.code() == Code::kResourceExhausted) throw;
      intake.workspace.CheckCancelled();
      function->fault = error.Within(fmt::format("function '{}'", def.signature().name()));
    }
    added.emplace(def.signature().name(), std::move(function));
  }
  return added;
}

}  // namespace graphd::runtime::tf_import
