#pragma once

#include "runtime/plan/draft.h"
#include "runtime/plan/row_tiles/row_rules.h"

namespace graphd::runtime {

// Nodes that gain from running tile by tile; see RowProgram.
struct RowGroup {
  struct Member {
    const Node* node;
    RowRule rule;
    bool is_result;  // Something outside the group needs it.
  };

  std::vector<Member> members;  // In order.
  int64_t units = 0;
  int64_t tile_units = 0;
};

// No path leaves a group and comes back, and no stateful node lies between two of its members.
std::vector<RowGroup> FindRowGroups(const Draft& draft);

}  // namespace graphd::runtime
