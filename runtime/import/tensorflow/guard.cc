#include "runtime/import/tensorflow/guard.h"

#include <algorithm>
#include <iterator>

namespace graphd::runtime::tf_import {
namespace {

// Every tensor has a guard, so their lengths must not grow with the graph.
constexpr size_t kMaxBranches = 1024;

}  // namespace

bool Guard::never() const {
  const auto contradict = [](int a, int b) { return a / 2 == b / 2; };
  return std::ranges::adjacent_find(branches_, contradict) != branches_.end();
}

Guard Guard::operator&(const Guard& other) const {
  Guard both;
  std::ranges::set_union(branches_, other.branches_, std::back_inserter(both.branches_));
  Require(both.branches_.size() <= kMaxBranches, kLimitExceeded, "branches nest more than {} deep",
          kMaxBranches);
  return both;
}

Guard Guard::operator|(const Guard& other) const {
  Guard common;
  std::ranges::set_intersection(branches_, other.branches_, std::back_inserter(common.branches_));
  return common;
}

Guard Conditions::SideOf(SourceTensor predicate, bool side, absl::FunctionRef<Value()> get) {
  // One tf.cond switches on a tensor, and on an Identity of it.
  if (predicate.node->op() == "Identity" && predicate.node->name().ends_with("pred_id") &&
      !predicate.node->inputs.empty()) {
    predicate = predicate.node->inputs[0];
  }
  const auto [number, is_new] = numbers_.emplace(predicate, values_.size());
  if (is_new) values_.push_back(get());
  if (const Tensor* known = values_[number->second].constant()) {
    return known->scalar<bool>() == side ? Guard() : Guard::Never();
  }
  return Guard(2 * number->second + (side ? 1 : 0));
}

Value Conditions::Holds(const Guard& guard, Builder& builder) const {
  std::optional<Value> all;
  for (const int branch : guard.branches()) {
    const Value condition = values_[branch / 2];
    const Value taken = branch % 2 == 1 ? condition : builder.Op("LogicalNot", {condition});
    all = all ? builder.Op("LogicalAnd", {*all, taken}) : taken;
  }
  return all ? *all : builder.Scalar(1, DType::kBool);
}

}  // namespace graphd::runtime::tf_import
