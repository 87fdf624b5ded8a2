#include "runtime/graph/op.h"

#include <absl/container/node_hash_map.h>
#include <absl/strings/match.h>

#include <algorithm>

namespace graphd::runtime {
namespace {

// Written only before main.
absl::node_hash_map<std::string_view, OpDef>& Registry() {
  static absl::node_hash_map<std::string_view, OpDef> registry;
  return registry;
}

bool IsList(const Arg& arg) { return (arg.flags & kList) != 0; }

}  // namespace

const Arg& OpDef::ArgAt(int index, int count) const {
  const int declared = static_cast<int>(inputs.size());
  if (count == declared) return inputs[index];
  const int list = static_cast<int>(std::ranges::find_if(inputs, IsList) - inputs.begin());
  return inputs[index < list ? index : std::max(list, declared - (count - index))];
}

void OpDef::CheckInputCount(int count) const {
  const bool has_list = std::ranges::any_of(inputs, IsList);
  const int least = static_cast<int>(inputs.size()) - (has_list ? 1 : 0);
  if (count == least || (has_list && count > least)) return;
  std::string names;
  for (const Arg& arg : inputs) {
    names += fmt::format("{}{}{}", names.empty() ? "" : ", ", arg.name, IsList(arg) ? "..." : "");
  }
  Fail(kBadRequest, "expected {}{} inputs ({}), got {}", has_list ? "at least " : "", least, names,
       count);
}

RegisterOps::RegisterOps(std::initializer_list<OpDef> ops) {
  for (const OpDef& op : ops) {
    Require(Registry().emplace(op.name, op).second, kInternal, "op {} has two records", op.name);
  }
}

const OpDef* TryFindOp(std::string_view name) {
  const auto found = Registry().find(name);
  return found != Registry().end() ? &found->second : nullptr;
}

const OpDef& FindOp(std::string_view name) {
  if (const OpDef* op = TryFindOp(name)) return *op;
  for (const OpDef* op : PublicOps()) {
    Require(!absl::EqualsIgnoreCase(std::string(op->name), std::string(name)), kUnknownOp,
            "unknown op '{}'; did you mean '{}'?", name, op->name);
  }
  Fail(kUnknownOp, "unknown op '{}'; ListOps names those that exist", name);
}

std::vector<const OpDef*> PublicOps() {
  std::vector<const OpDef*> ops;
  for (const auto& [name, op] : Registry()) {
    if (!name.starts_with('_')) ops.push_back(&op);
  }
  std::ranges::sort(ops, {}, &OpDef::name);
  return ops;
}

}  // namespace graphd::runtime
