#pragma once

#include <string_view>
#include <vector>

#include "runtime/graph/op.h"
#include "runtime/kernels/training/update_loops.h"

// What the records of the optimisers have in common.
namespace graphd::runtime {

inline const Attr<bool> kUseNesterov{"use_nesterov", false};
inline const Attr<bool> kUpdateSlots{"update_slots", true};
inline const Attr<bool> kMultiplyLinearByRate{"multiply_linear_by_lr", false};

// An input of an optimiser that follows its variables.
struct UpdateInput {
  enum Role { kSetting, kGradient, kIndices };

  std::string_view name;
  double kernels::UpdateSettings::*setting = nullptr;
  Role role = kSetting;
};

struct Optimizer {
  kernels::UpdateRule rule;
  std::vector<std::string_view> variables;  // The weights, then the rule's slots.
  std::vector<UpdateInput> inputs;          // Only the sparse form has the indices.
  const Attr<bool>* option = nullptr;       // One of the attributes above.
};

OpDef DenseOptimizerOp(std::string_view name, std::string_view doc, Optimizer optimizer);
OpDef SparseOptimizerOp(std::string_view name, const Optimizer& optimizer);

}  // namespace graphd::runtime
