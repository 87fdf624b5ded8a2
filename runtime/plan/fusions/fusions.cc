#include "runtime/plan/fusions/fusions.h"

#include <vector>

#include "runtime/plan/fusions/fuse_append.h"
#include "runtime/plan/fusions/fuse_attention.h"
#include "runtime/plan/fusions/fuse_bands.h"
#include "runtime/plan/fusions/fuse_convolution.h"
#include "runtime/plan/fusions/fuse_elementwise.h"
#include "runtime/plan/fusions/fuse_epilogue.h"
#include "runtime/plan/fusions/fuse_gelu.h"
#include "runtime/plan/fusions/fuse_layer_norm.h"
#include "runtime/plan/fusions/fuse_reduction.h"
#include "runtime/plan/fusions/fuse_rotary.h"
#include "runtime/plan/fusions/fuse_shared_heads.h"

namespace graphd::runtime {
namespace {

// For a function that fuses the pattern which ends at a node, if one does.
template <void (*kFuse)(Rewriter&, const Node&)>
void AtEachNode(Draft& draft, const kernels::Workspace& workspace) {
  Rewriter::Apply(draft, workspace, kFuse);
}

}  // namespace

std::span<const Fusion> Fusions() {
  static const std::vector<Fusion> fusions = {
      {"append", AtEachNode<FuseAppend>},
      {"layer_norm", AtEachNode<FuseLayerNorm>},
      {"gelu", AtEachNode<FuseGelu>},
      {"attention", AtEachNode<FuseAttention>},
      {"shared_heads", FuseSharedHeads},
      {"rms_norm", AtEachNode<FuseRmsNorm>},
      {"rotary", AtEachNode<FuseRotary>},
      {"epilogue", AtEachNode<FuseEpilogue>},
      {"convolution", AtEachNode<FuseConvolution>},
      {"bands", AtEachNode<FuseBands>},
      {"elementwise", FuseElementwise},
      {"reduction", AtEachNode<FuseReduction>},
  };
  return fusions;
}

}  // namespace graphd::runtime
