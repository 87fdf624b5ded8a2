#include "runtime/session/variable_store.h"

namespace graphd::runtime {

std::shared_ptr<Variable> VariableStore::Find(std::string_view name, const TensorType& type) {
  const std::lock_guard lock(mutex_);
  auto entry = variables_.find(name);
  if (entry == variables_.end()) {
    const TensorType kept{type.dtype, shapes_ == Shapes::kFree ? Shape::UnknownRank() : type.shape};
    entry = variables_.emplace(name, std::make_shared<Variable>(std::string(name), kept)).first;
  }
  const TensorType& held = entry->second->type();
  Require(held.dtype == type.dtype, kTypeMismatch, "variable '{}' is of type {}, not {}", name,
          held.dtype, type.dtype);
  Require(shapes_ == Shapes::kFree || type.shape.Admits(held.shape), kShapeMismatch,
          "variable '{}' has shape {}, not {}", name, held.shape, type.shape);
  return entry->second;
}

int64_t VariableStore::size() const {
  const std::lock_guard lock(mutex_);
  return std::ssize(variables_);
}

void VariableStore::Clear(std::string_view container) {
  const std::lock_guard lock(mutex_);
  std::erase_if(variables_, [&](const auto& entry) {
    const size_t end = entry.first.find("::");
    return entry.first.substr(0, end == std::string::npos ? 0 : end) == container;
  });
}

}  // namespace graphd::runtime
