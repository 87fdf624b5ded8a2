#include "runtime/import/tensorflow/step_order.h"

namespace graphd::runtime::tf_import {

void StepOrder::Note(const std::vector<const SourceNode*>& sources) {
  Nodes waits_for;
  const auto wait = [&](const SourceNode* input) {
    if (const auto found = effects_.find(input); found != effects_.end()) {
      waits_for.push_back(found->second);
    }
  };
  for (const SourceNode* source : sources) {
    for (const SourceTensor input : source->inputs) wait(input.node);
    for (const SourceNode* input : source->control_inputs) {
      wait(input);
      if (const auto found = parts_.find(input); found != parts_.end()) {
        waits_for.insert(waits_for.end(), found->second.begin(), found->second.end());
      }
    }
  }
  Nodes parts;
  for (; first_new_ < nodes_.size(); ++first_new_) {
    Node& node = *nodes_[first_new_];
    parts.push_back(&node);
    if (!node.stateful || node.Is("VarHandleOp")) continue;
    node.control_inputs = std::exchange(waits_for, {&node});
  }
  const Node* effects = waits_for.size() > 1 ? &AddNoOp(waits_for) : nullptr;
  if (waits_for.size() == 1) effects = waits_for[0];
  for (const SourceNode* source : sources) {
    if (effects != nullptr) effects_.emplace(source, effects);
    parts_.emplace(source, parts);
  }
  first_new_ = nodes_.size();
}

const Node& StepOrder::Completion(const SourceNode& source) {
  Nodes all = parts_[&source];
  if (const auto found = effects_.find(&source); found != effects_.end())
    all.push_back(found->second);
  return AddNoOp(std::move(all));
}

Value StepOrder::After(const SourceNode& source, Value value) {
  const auto found = effects_.find(&source);
  if (found == effects_.end()) return value;
  // A reference is read only now.
  if (nodes_.size() > first_new_ && value.endpoint().node == nodes_.back().get()) {
    nodes_.back()->control_inputs = {found->second};
  }
  const Value gated = builder_.Op("Identity", {value});
  nodes_.back()->control_inputs = {found->second};
  return gated;
}

const Node& StepOrder::AddNoOp(Nodes control_inputs) {
  builder_.MultiOp("NoOp", {});
  nodes_.back()->control_inputs = std::move(control_inputs);
  return *nodes_.back();
}

}  // namespace graphd::runtime::tf_import
