#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/core/charge.h"
#include "runtime/graph/variable.h"

namespace graphd::runtime {

// Variables by name: NAME, or CONTAINER::NAME. Safe across threads.
class VariableStore {
 public:
  // Whether a variable keeps to the shape that it was first declared with. Unrelated programs that
  // share a store reuse names.
  enum class Shapes { kDeclared, kFree };

  struct State {
    std::string name;
    TensorType type;
    Tensor value;  // None before the first assignment.
    uint64_t changes = 0;
  };

  explicit VariableStore(Shapes shapes = Shapes::kDeclared) : shapes_(shapes) {}

  // Creates the variable on first use, at the cost of `account`, and after that fails on another
  // type.
  std::shared_ptr<Variable> Find(std::string_view name, const TensorType& type,
                                 const Account& account);
  // Forgets those of a container. Runs that hold one of them go on with it.
  void Clear(std::string_view container);
  int64_t size() const;
  // By name.
  std::vector<State> contents(const kernels::Workspace& workspace) const;

 private:
  struct Entry {
    std::shared_ptr<Variable> variable;
    Charge charge;
  };

  const Shapes shapes_;
  mutable std::mutex mutex_;
  std::map<std::string, Entry, std::less<>> variables_;
};

}  // namespace graphd::runtime
