// Nodes that decide what runs.

#include <set>

#include "client/workflow/base/text.h"
#include "client/workflow/nodes/arrays.h"

namespace graphd::workflow {
namespace {

Action RunAll(Declaration& node) {
  for (const Setting& item : node["nodes"].Items()) node.Input(item);
  node.AddPort("output", "nothing");
  return [](Task& task) {
    const auto is_cached = [&](const Node* input) {
      return task.pass().StatusOf(*input) == Status::kCached;
    };
    return Outcome{
        std::ranges::all_of(task.node().inputs, is_cached) ? Status::kCached : Status::kDone,
        "",
        {std::any()}};
  };
}

// Outside a loop, and in its first turn, a state is its initial value.
Action CarriedState(Declaration& node) {
  const Reference initial = node.Input(node["initial"]);
  node.AddPort("output", initial.kind());
  return [=](Task& task) {
    return Outcome{task.pass().StatusOf(*initial.node), "", {task.Value(initial)}};
  };
}

// The body of a loop is what leads from its states to their next values. All else that it needs
// runs once, before it.
class Loop {
 public:
  explicit Loop(Declaration& node)
      : times_(node["times"].Integer(0)),
        stores_arrays_(node.settings().Get("cache", true).Flag()) {
    const std::vector<Setting> states = node["state"].Items();
    const std::vector<Setting> nexts = node["next"].Items();
    if (states.size() != nexts.size())
      node["next"].Refuse("'next' must have one value for each state");
    for (size_t i = 0; i < states.size(); ++i) {
      const Reference state = node.Input(states[i]);
      if (state.node->type->name != "state")
        states[i].Refuse("'{}' is not of the type 'state'", state.node->name);
      if (!changes_.emplace(state.node, true).second)
        states[i].Refuse("'{}' is there twice", state.node->name);
      states_.push_back(state);
      nexts_.push_back(node.Refer(nexts[i], state.kind()));
      roots_.push_back(nexts_.back().node);
      node.AddPort(state.node->name, state.kind());
    }
    if (const Setting* until = node.settings().Find("until")) {
      until_ = node.Refer(*until, kArray);
      roots_.push_back(until_->node);
    }
    for (const Node* root : roots_) FindInputs(*root, node);
  }

  Outcome operator()(Task& task) const {
    Pass::Given given;
    for (const Node* input : fixed_) given[input] = task.pass().ValuesOf(*input);
    Outcome outcome{Status::kCached};
    for (const Reference& state : states_) outcome.values.push_back(task.Value(state));
    int64_t turn = 0;
    for (bool over = false; turn < times_ && !over; ++turn) {
      for (size_t i = 0; i < states_.size(); ++i) given[states_[i].node] = {outcome.values[i]};
      const fs::path folder = task.folder() / fmt::format("iter.{:04}", turn);
      const bool stores = stores_arrays_ && task.pass().options().stores_arrays;
      Pass pass({folder, stores, true}, roots_, given, task.pass().store(), task.services());
      outcome.status = std::max(outcome.status, pass.Run());
      for (const Step& step : pass.steps()) {
        std::ranges::copy(step.outcome.figures, std::back_inserter(outcome.figures));
        if (HasResults(outcome.status) || step.outcome.status != outcome.status) continue;
        outcome.note = fmt::format(
            "at {} {}", step.folder.lexically_relative(task.folder()).string(), step.outcome.note);
        outcome.values.clear();
        return outcome;
      }
      for (size_t i = 0; i < nexts_.size(); ++i)
        outcome.values[i] = pass.ValuesOf(*nexts_[i].node)[nexts_[i].port];
      over =
          until_ && IsTrue(std::any_cast<const Array&>(pass.ValuesOf(*until_->node)[until_->port]));
    }
    outcome.note = Counted(turn, "turn");
    return outcome;
  }

 private:
  static bool IsTrue(const Array& array) {
    const Tensor value = array.Value();
    Require(value.dtype() == DType::kBool && value.size() == 1, kTypeMismatch,
            "'until' must be one bool, got {}", Describe(value.dtype(), value.shape()));
    return value.scalar<bool>();
  }

  bool Changes(const Node& node) {
    if (const auto known = changes_.find(&node); known != changes_.end()) return known->second;
    return changes_[&node] =
               std::ranges::any_of(node.inputs, [&](const Node* input) { return Changes(*input); });
  }

  void FindInputs(const Node& node, Declaration& loop) {
    if (node.is_variable() || !visited_.insert(&node).second) return;
    if (!Changes(node)) {
      loop.DependOn(node);
      fixed_.push_back(&node);
    } else if (std::ranges::count(states_, &node, &Reference::node) == 0) {
      for (const Node* input : node.inputs) FindInputs(*input, loop);
    }
  }

  int64_t times_;
  bool stores_arrays_;
  std::vector<Reference> states_;
  std::vector<Reference> nexts_;
  std::optional<Reference> until_;
  std::vector<const Node*> roots_;
  std::vector<const Node*> fixed_;
  std::map<const Node*, bool> changes_;  // From turn to turn.
  std::set<const Node*> visited_;
};

const RegisterNodeTypes kTypes{
    {.name = "seqrun", .keys = {"nodes"}, .prepare = RunAll},
    {.name = "state", .keys = {"initial"}, .prepare = CarriedState},
    {.name = "repeat",
     .keys = {"state", "next", "times", "until", "cache"},
     .prepare = [](Declaration& node) { return Loop(node); }},
};

}  // namespace
}  // namespace graphd::workflow
