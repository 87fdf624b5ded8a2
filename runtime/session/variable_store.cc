#include "runtime/session/variable_store.h"

namespace graphd::runtime {

std::shared_ptr<Variable> VariableStore::Find(std::string_view name, const TensorType& type,
                                              const Account& account) {
  const std::lock_guard lock(mutex_);
  auto entry = variables_.find(name);
  if (entry == variables_.end()) {
    const TensorType kept{type.dtype, shapes_ == Shapes::kFree ? Shape::UnknownRank() : type.shape};
    Charge charge(account, static_cast<int64_t>(2 * (sizeof(Variable) + name.size())));
    Entry made{std::make_shared<Variable>(std::string(name), kept), std::move(charge)};
    entry = variables_.emplace(name, std::move(made)).first;
  }
  const TensorType& held = entry->second.variable->type();
  Require(held.dtype == type.dtype, kTypeMismatch, "variable '{}' is of type {}, not {}", name,
          held.dtype, type.dtype);
  Require(shapes_ == Shapes::kFree || type.shape.Admits(held.shape), kShapeMismatch,
          "variable '{}' has shape {}, not {}", name, held.shape, type.shape);
  return entry->second.variable;
}

int64_t VariableStore::size() const {
  const std::lock_guard lock(mutex_);
  return std::ssize(variables_);
}

std::vector<VariableStore::State> VariableStore::contents(
    const kernels::Workspace& workspace) const {
  std::vector<std::shared_ptr<Variable>> variables;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [name, entry] : variables_) variables.push_back(entry.variable);
  }
  std::vector<State> states;
  for (const auto& variable : variables) {
    auto [value, changes] = variable->Peek(workspace);
    states.push_back({variable->name(), variable->type(), std::move(value), changes});
  }
  return states;
}

void VariableStore::Clear(std::string_view container) {
  const std::lock_guard lock(mutex_);
  std::erase_if(variables_, [&](const auto& entry) {
    const size_t end = entry.first.find("::");
    return entry.first.substr(0, end == std::string::npos ? 0 : end) == container;
  });
}

}  // namespace graphd::runtime
