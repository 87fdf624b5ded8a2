#include "runtime/import/tensorflow/functions.h"

#include "runtime/import/tensorflow/block.h"
#include "runtime/import/tensorflow/loops.h"

namespace graphd::runtime::tf_import {
namespace {

using Branch = absl::FunctionRef<Operands(const Operands& arguments, Site& site)>;

const SourceFunction& FindFunction(const std::string& name, const Site& site) {
  const Library& library = site.translation().library;
  const auto found = library.find(name);
  Require(found != library.end(), kUnknownOp, "there is no function '{}'", name);
  if (found->second->fault) throw *found->second->fault;
  return *found->second;
}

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
    function.AddResults(inner.Use(branch(captured, inner)));
  };
  FunctionBuilder then_branch(name, inputs, site.builder().workspace());
  FunctionBuilder else_branch(name, inputs, site.builder().workspace());
  spell(yes, then_branch);
  spell(no, else_branch);
  NamedAttrs branches = {{"then_branch", then_branch.Finish()},
                         {"else_branch", else_branch.Finish()}};
  inputs.insert(inputs.begin(), condition);
  return AsOperands(site.builder().MultiOp("If", inputs, std::move(branches)));
}

auto Calling(const tensorflow::NameAttrList& function, const SourceNode& caller) {
  return [&](const Operands& arguments, Site& site) {
    return CallFunction(function.name(), caller, arguments, site);
  };
}

// Halves the branches from `first` up to `end`. The first input is an index among them.
Operands ChooseAmong(int first, int end, const SourceNode& node, const Operands& inputs,
                     Site& site) {
  if (end - first == 1) {
    return Calling(node.attr("branches").list().func(first), node)(
        {inputs.begin() + 1, inputs.end()}, site);
  }
  const int middle = (first + end) / 2;
  const auto half = [&](int from, int to) {
    return [=, &node](const Operands& captured, Site& inner) {
      return ChooseAmong(from, to, node, captured, inner);
    };
  };
  const Value index = site.Use(inputs[0]);
  const Value is_lower = site.builder().Op("Less", {index, ScalarLike(index, middle)});
  return AddIf(is_lower, inputs, half(first, middle), half(middle, end), node, site);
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

Operands CallFunction(const std::string& name, const SourceNode& caller, const Operands& arguments,
                      Site& site) {
  const SourceFunction& function = FindFunction(name, site);
  Require(std::ssize(arguments) == function.num_arguments, kBadRequest,
          "function '{}' takes {} arguments, got {}", name, function.num_arguments,
          arguments.size());
  Site inner(site, site.builder(), site.prefix() + caller.name() + "/");
  Block block(inner);
  absl::flat_hash_set<SourceTensor> fed;
  for (int i = 0; i < function.num_arguments; ++i) {
    const SourceTensor argument{&function.nodes.nodes()[i]};
    // A function sees the value that a reference has at the call.
    const bool is_reference = arguments[i].variable && IsReferenceVariable(*arguments[i].variable);
    block.Define(argument, is_reference ? Operand{site.Use(arguments[i])} : arguments[i]);
    fed.insert(argument);
  }
  std::vector<const SourceNode*> roots = function.effects;
  for (const SourceTensor result : function.results) {
    if (!fed.contains(result)) roots.push_back(result.node);
  }
  return block.Translate(Schedule(roots, fed), function.results);
}

Operands ConvertIf(const SourceNode& node, const Operands& inputs, Site& site) {
  Require(!inputs.empty(), kBadRequest, "the condition is missing");
  return AddIf(site.Use(inputs[0]), {inputs.begin() + 1, inputs.end()},
               Calling(node.attr("then_branch").func(), node),
               Calling(node.attr("else_branch").func(), node), node, site);
}

// An index out of range takes the last branch.
Operands ConvertCase(const SourceNode& node, const Operands& inputs, Site& site) {
  const int count = node.attr("branches").list().func_size();
  Require(!inputs.empty() && count > 0, kBadRequest, "the index or the branches are missing");
  Builder& builder = site.builder();
  const Value index = site.Use(inputs[0]);
  Operands wrapped = inputs;
  wrapped[0] = {builder.Op(
      "SelectV2", {builder.Op("Less", {index, ZeroLike(index)}), ScalarLike(index, count), index})};
  return ChooseAmong(0, count, node, wrapped, site);
}

// What the body leaves as it is need not be carried: constants then stay constants.
Operands ConvertWhile(const SourceNode& node, const Operands& inputs, Site& site) {
  const SourceFunction& body = FindFunction(node.attr("body").func().name(), site);
  Require(body.results.size() == inputs.size() && body.num_arguments == std::ssize(inputs),
          kBadRequest, "the body must take and give {} values", inputs.size());
  std::vector<size_t> changing;
  Values initial;
  Operands invariants;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (PassesThrough(body, i)) {
      invariants.push_back(inputs[i]);
    } else {
      changing.push_back(i);
      initial.push_back(site.Use(inputs[i]));
    }
  }
  const auto interleaved = [&](const Values& variables, Operands all) {
    for (size_t i = 0; i < changing.size(); ++i) {
      all.insert(all.begin() + static_cast<ptrdiff_t>(changing[i]), Operand{variables[i]});
    }
    return all;
  };
  const auto test = [&](Site& inner, const Values& variables, const Operands& captured) {
    return Calling(node.attr("cond").func(), node)(interleaved(variables, captured), inner);
  };
  const auto step = [&](Site& inner, const Values& variables, const Operands& captured) {
    const Operands all =
        Calling(node.attr("body").func(), node)(interleaved(variables, captured), inner);
    Operands next;
    for (const size_t i : changing) next.push_back(all[i]);
    return next;
  };
  return interleaved(AddWhile(initial, invariants, test, step, site.prefix() + node.name(), site),
                     invariants);
}

}  // namespace graphd::runtime::tf_import
