#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include <vector>

#include "runtime/graph/builder.h"
#include "runtime/import/tensorflow/source_node.h"

namespace graphd::runtime::tf_import {

// The branches that must all be taken for a tensor to exist. Condition i has branches 2i and 2i
// + 1.
class Guard {
 public:
  static Guard Never() { return Guard(0) & Guard(1); }
  Guard() = default;
  explicit Guard(int branch) : branches_{branch} {}

  bool always() const { return branches_.empty(); }
  bool never() const;
  const auto& branches() const { return branches_; }

  Guard operator&(const Guard& other) const;
  // What the two have in common.
  Guard operator|(const Guard& other) const;
  bool operator==(const Guard&) const = default;

 private:
  absl::InlinedVector<int, 4> branches_;  // Sorted.
};

// The conditions of the Switch nodes in one block.
class Conditions {
 public:
  // The guard of one side of a Switch on `predicate`, whose value `get` makes if it is needed.
  Guard SideOf(SourceTensor predicate, bool side, absl::FunctionRef<Value()> get);
  // A bool scalar: whether the guard holds.
  Value Holds(const Guard& guard, Builder& builder) const;

 private:
  absl::flat_hash_map<SourceTensor, int> numbers_;
  std::vector<Value> values_;
};

}  // namespace graphd::runtime::tf_import
