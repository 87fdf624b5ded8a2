#include "runtime/session/variable_store.h"

#include <utility>

#include "runtime/session/names.h"

namespace graphd::runtime {

VariableStore::VariableStore() : random_seed_(std::hash<std::string>()(RandomToken(16))) {}

std::shared_ptr<Variable> VariableStore::Find(std::string_view name, const TensorType& type) {
  const std::lock_guard lock(mutex_);
  auto entry = variables_.find(name);
  if (entry == variables_.end()) {
    entry = variables_.emplace(name, std::make_shared<Variable>(std::string(name), type)).first;
  }
  const TensorType& held = entry->second->type();
  Require(held.dtype == type.dtype, kTypeMismatch, "variable '{}' is of type {}, not {}", name,
          held.dtype, type.dtype);
  Require(type.shape.Admits(held.shape), kShapeMismatch, "variable '{}' has shape {}, not {}", name,
          held.shape, type.shape);
  return entry->second;
}

int64_t VariableStore::size() const {
  const std::lock_guard lock(mutex_);
  return std::ssize(variables_);
}

uint64_t VariableStore::AdvanceRandom(std::string_view stream, uint64_t count) {
  const std::lock_guard lock(mutex_);
  auto entry = random_positions_.find(stream);
  if (entry == random_positions_.end()) entry = random_positions_.emplace(stream, 0).first;
  return std::exchange(entry->second, entry->second + count);
}

}  // namespace graphd::runtime
