#include "runtime/plan/fusions/fuse_shared_heads.h"

#include <absl/container/flat_hash_set.h>

namespace graphd::runtime {

void FuseSharedHeads(Draft& draft, const kernels::Workspace& workspace) {
  absl::flat_hash_set<const Node*> repeats;
  for (const auto& node : draft.nodes) {
    if (!node->Is("_Attention")) continue;
    for (const int input : {1, 2}) {
      const Node* view = node->inputs[input].node;
      for (; view->Is("Reshape") || view->Is("Transpose"); view = view->inputs[0].node) {
        if (view->Is("Reshape") && view->inputs[0].node->Is("BroadcastTo")) repeats.insert(view);
      }
    }
  }
  Rewriter::Apply(draft, workspace, [&](Rewriter& rewriter, const Node& node) {
    if (!repeats.contains(&node) || rewriter.IsRoot(node)) return;
    rewriter.Replace("_RepeatMatrices", node.inputs,
                     {{"zero_keeps_dim", node.AttrNamed("zero_keeps_dim")},
                      {"known_shape", node.AttrNamed("known_shape")}});
  });
}

}  // namespace graphd::runtime
