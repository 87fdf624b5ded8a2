#include "runtime/import/tensorflow/loops.h"

#include <algorithm>

#include "runtime/import/tensorflow/block.h"

namespace graphd::runtime::tf_import {
namespace {

Values Spell(LoopPart part, const std::vector<TensorType>& types, const Operands& invariants,
             FunctionBuilder& function, const Site& outer) {
  Site site(outer, function.builder(), outer.prefix());
  Values variables;
  for (const TensorType& type : types) {
    variables.push_back(function.AddParameter(type.dtype, type.shape));
  }
  Operands captured;
  for (const Operand& invariant : invariants) captured.push_back(invariant.CapturedBy(function));
  return site.Use(part(site, variables, captured));
}

// Opens the dimensions that `next` does not keep. Returns whether there were any.
bool Loosen(std::vector<TensorType>& types, const Values& next) {
  Require(next.size() == types.size(), kBadRequest, "the body must give {} values back, got {}",
          types.size(), next.size());
  bool loosened = false;
  for (size_t i = 0; i < types.size(); ++i) {
    const Shape shape = Generalize(types[i].shape, next[i].shape());
    loosened |= std::exchange(types[i].shape, shape) != shape;
  }
  return loosened;
}

}  // namespace

Values AddWhile(const Values& initial, const Operands& invariants, LoopPart condition,
                LoopPart body, const std::string& name, Site& site) {
  ListBuilder& builder = site.builder();
  std::vector<TensorType> types;
  for (const Value value : initial) types.push_back(value.type());
  while (true) {
    Values captured;
    FunctionBuilder step(name, captured, builder.workspace());
    const Values next = Spell(body, types, invariants, step, site);
    if (Loosen(types, next)) continue;
    FunctionBuilder test(name, captured, builder.workspace());
    test.AddResults(Spell(condition, types, invariants, test, site));
    step.AddResults(next);
    Values carried = initial;
    for (const Value outer : Values(captured)) {
      step.AddResults({step.Capture(outer)});
      carried.push_back(outer);
    }
    builder.set_node_name(name);
    Values last =
        builder.MultiOp("While", carried, {{"cond", test.Finish()}, {"body", step.Finish()}});
    last.resize(initial.size());
    return last;
  }
}

Values TranslateLoop(const Loop& loop, const Operands& entering, Site& site) {
  absl::flat_hash_map<const SourceNode*, Operand> entered;
  for (size_t i = 0; i < loop.enters.size(); ++i) entered.emplace(loop.enters[i], entering[i]);
  Values initial;
  std::vector<SourceTensor> next;
  for (const Loop::Variable& variable : loop.variables) {
    initial.push_back(site.Use(entered.at(variable.enter)));
    next.push_back(variable.next_iteration->input(0));
  }
  std::vector<const SourceNode*> constant_enters;
  Operands invariants;
  for (const SourceNode* enter : loop.enters) {
    if (std::ranges::count(loop.variables, enter, &Loop::Variable::enter) > 0) continue;
    constant_enters.push_back(enter);
    invariants.push_back(entered.at(enter));
  }

  const auto part = [&](const Units& units, const std::vector<SourceTensor>& results) {
    return [&](Site& inner, const Values& variables, const Operands& captured) {
      absl::flat_hash_map<const SourceNode*, Operand> known;
      for (size_t i = 0; i < variables.size(); ++i) known[loop.variables[i].merge] = {variables[i]};
      for (size_t i = 0; i < captured.size(); ++i) known[constant_enters[i]] = captured[i];
      Block block(inner);
      for (const auto& [node, operand] : known) block.Define({node}, operand);
      for (const SourceNode* gate : loop.switches) {
        const auto passed = known.find(gate->input(0).node);
        if (passed != known.end()) block.Define({gate, 1}, passed->second);
      }
      return block.Translate(units, results);
    };
  };
  const std::vector<SourceTensor> verdict = {loop.loop_cond->input(0)};
  return AddWhile(initial, invariants, part(loop.condition, verdict), part(loop.body, next),
                  site.prefix() + loop.loop_cond->name(), site);
}

}  // namespace graphd::runtime::tf_import
