#include "runtime/import/tensorflow/functions.h"

#include <algorithm>
#include <functional>

#include "runtime/import/tensorflow/block.h"
#include "runtime/import/tensorflow/loops.h"

namespace graphd::runtime::tf_import {
namespace {

using Branch = absl::FunctionRef<Operands(const Operands& arguments, Site& site)>;

bool IsGiven(const Operand& operand) { return operand.value || operand.variable != nullptr; }

// A function of the library, cut down to some of its results.
class Callee {
 public:
  Callee(const std::string& name, const SourceNode& caller, Wanted wanted, const Site& site)
      : name_(name), caller_(caller), function_(Find(name, site)), roots_(function_.effects) {
    for (int i = 0; i < function_.num_arguments; ++i) arguments_.insert({Argument(i)});
    for (int i = 0; i < std::ssize(function_.results); ++i) {
      if (!wanted(i)) continue;
      positions_.push_back(i);
      results_.push_back(function_.results[i]);
      if (!arguments_.contains(results_.back())) roots_.push_back(results_.back().node);
    }
  }

  static const SourceFunction& Find(const std::string& name, const Site& site) {
    const Library& library = site.translation().library;
    const auto found = library.find(name);
    Require(found != library.end(), kUnknownOp, "there is no function '{}'", name);
    if (found->second->fault) throw *found->second->fault;
    return *found->second;
  }

  Operands operator()(const Operands& arguments, Site& site) const {
    Require(std::ssize(arguments) == function_.num_arguments, kBadRequest,
            "function '{}' takes {} arguments, got {}", name_, function_.num_arguments,
            arguments.size());
    Site inner(site, site.builder(), site.prefix() + caller_.name() + "/");
    Block block(inner);
    for (int i = 0; i < function_.num_arguments; ++i) {
      const Operand& given = arguments[i];
      // A function sees the value that a reference has at the call.
      const bool is_reference = given.variable && IsReferenceVariable(*given.variable);
      if (IsGiven(given))
        block.Define({Argument(i)}, is_reference ? Operand{site.Use(given)} : given);
    }
    const Operands made = block.Translate(Schedule(roots_, arguments_), results_);
    Operands all(function_.results.size());
    for (size_t i = 0; i < made.size(); ++i) all[positions_[i]] = made[i];
    return all;
  }

  // Marks the arguments that it reads. Returns whether any was not marked yet.
  bool MarkUsedArguments(std::vector<bool>& used) const {
    const std::vector<bool> before = used;
    const auto mark = [&](SourceTensor tensor) {
      if (arguments_.contains(tensor)) used.at(tensor.node->id) = true;
    };
    std::ranges::for_each(results_, mark);
    for (const SourceNode* node : NeededNodes(roots_, arguments_))
      std::ranges::for_each(node->inputs, mark);
    return used != before;
  }

 private:
  const SourceNode* Argument(int index) const { return &function_.nodes.nodes()[index]; }

  const std::string& name_;
  const SourceNode& caller_;
  const SourceFunction& function_;
  absl::flat_hash_set<SourceTensor> arguments_;
  std::vector<const SourceNode*> roots_;
  std::vector<SourceTensor> results_;
  std::vector<int> positions_;
};

Operands AddIf(Value condition, const Operands& arguments, Branch yes, Branch no,
               const SourceNode& node, Site& site) {
  if (const Tensor* known = condition.constant();
      known != nullptr && known->rank() == 0 && known->dtype() == DType::kBool) {
    return (known->scalar<bool>() ? yes : no)(arguments, site);
  }
  const std::string name = site.prefix() + node.name();
  Values inputs;
  const auto spell = [&](Branch branch, FunctionBuilder& function) {
    Site inner(site, function.builder(), site.prefix());
    Operands captured;
    for (const Operand& argument : arguments) captured.push_back(argument.CapturedBy(function));
    Operands results = branch(captured, inner);
    for (const Operand& result : results) {
      if (IsGiven(result)) function.AddResults({inner.Use(result)});
    }
    return results;
  };
  FunctionBuilder then_branch(name, inputs, site.builder().workspace());
  FunctionBuilder else_branch(name, inputs, site.builder().workspace());
  Operands outputs = spell(yes, then_branch);
  spell(no, else_branch);
  NamedAttrs branches = {{"then_branch", then_branch.Finish()},
                         {"else_branch", else_branch.Finish()}};
  inputs.insert(inputs.begin(), condition);
  const Values results = site.builder().MultiOp("If", inputs, std::move(branches));
  auto next = results.begin();
  for (Operand& output : outputs) {
    if (IsGiven(output)) output = {*next++};
  }
  return outputs;
}

// Halves the branches. The first input is an index, which counts from `first` for them.
Operands ChooseAmong(std::span<const Callee> branches, size_t first, const SourceNode& node,
                     const Operands& inputs, Site& site) {
  if (branches.size() == 1) return branches[0]({inputs.begin() + 1, inputs.end()}, site);
  const auto part = [&](size_t from, size_t to) {
    return [=, &node](const Operands& captured, Site& inner) {
      return ChooseAmong(branches.subspan(from, to - from), first + from, node, captured, inner);
    };
  };
  const size_t half = branches.size() / 2;
  const Value index = site.Use(inputs[0]);
  const Value is_lower = site.builder().Op("Less", {index, ScalarLike(index, first + half)});
  return AddIf(is_lower, inputs, part(0, half), part(half, branches.size()), node, site);
}

// Whether a loop's body gives an argument back as it came.
bool PassesThrough(const SourceFunction& body, int argument) {
  SourceTensor result = body.results[argument];
  for (int hops = 0; hops < 4 && result.node->op() == "Identity"; ++hops) {
    result = result.node->input(0);
  }
  return result.node->id == argument;
}

}  // namespace

Operands ConvertCall(const SourceNode& node, const Operands& inputs, Wanted wanted, Site& site) {
  const bool is_named = node.op().ends_with("PartitionedCall");
  return Callee(is_named ? node.attr("f").func().name() : node.op(), node, wanted, site)(inputs,
                                                                                         site);
}

Operands ConvertIf(const SourceNode& node, const Operands& inputs, Wanted wanted, Site& site) {
  Require(!inputs.empty(), kBadRequest, "the condition is missing");
  return AddIf(site.Use(inputs[0]), {inputs.begin() + 1, inputs.end()},
               Callee(node.attr("then_branch").func().name(), node, wanted, site),
               Callee(node.attr("else_branch").func().name(), node, wanted, site), node, site);
}

// An index out of range takes the last branch.
Operands ConvertCase(const SourceNode& node, const Operands& inputs, Wanted wanted, Site& site) {
  std::vector<Callee> branches;
  for (const auto& branch : node.attr("branches").list().func()) {
    branches.emplace_back(branch.name(), node, wanted, site);
  }
  Require(!inputs.empty() && !branches.empty(), kBadRequest,
          "the index or the branches are missing");
  Builder& builder = site.builder();
  const Value index = site.Use(inputs[0]);
  const Value is_negative = builder.Op("Less", {index, ZeroLike(index)});
  Operands wrapped = inputs;
  wrapped[0] = {builder.Op("SelectV2", {is_negative, ScalarLike(index, branches.size()), index})};
  return ChooseAmong(branches, 0, node, wrapped, site);
}

// What the body leaves as it is need not be carried, so constants stay constants. Neither need the
// lists that only a gradient would read.
Operands ConvertWhile(const SourceNode& node, const Operands& inputs, Wanted wanted, Site& site) {
  const std::string& body_name = node.attr("body").func().name();
  const std::string& test_name = node.attr("cond").func().name();
  const SourceFunction& whole_body = Callee::Find(body_name, site);
  const auto count = std::ssize(inputs);
  Require(std::ssize(whole_body.results) == count && whole_body.num_arguments == count &&
              Callee::Find(test_name, site).num_arguments == count,
          kBadRequest, "the condition and the body must take {} values", count);
  std::vector<bool> needed(count);
  for (int i = 0; i < count; ++i) needed[i] = wanted(i);
  const auto is_carried = [&](int i) { return needed[i] && !PassesThrough(whole_body, i); };
  const Callee test(
      test_name, node, [](int) { return true; }, site);
  test.MarkUsedArguments(needed);
  while (Callee(body_name, node, is_carried, site).MarkUsedArguments(needed)) {
    site.builder().workspace().CheckCancelled();
  }
  const Callee body(body_name, node, is_carried, site);

  Values initial;
  Operands invariants(count);
  for (int i = 0; i < count; ++i) {
    if (is_carried(i)) initial.push_back(site.Use(inputs[i]));
    if (needed[i] && !is_carried(i)) invariants[i] = inputs[i];
  }
  const auto joined = [&](const Values& variables, Operands all) {
    auto next = variables.begin();
    for (int i = 0; i < count; ++i) {
      if (is_carried(i)) all[i] = {*next++};
    }
    return all;
  };
  const auto calling = [&](const Callee& callee) {
    return [&](Site& inner, const Values& variables, const Operands& captured) {
      Operands results = callee(joined(variables, captured), inner);
      std::erase_if(results, std::not_fn(IsGiven));
      return results;
    };
  };
  return joined(AddWhile(initial, invariants, calling(test), calling(body),
                         site.prefix() + node.name(), site),
                invariants);
}

}  // namespace graphd::runtime::tf_import
