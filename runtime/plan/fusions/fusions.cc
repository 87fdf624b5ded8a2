#include "runtime/plan/fusions/fusions.h"

#include <vector>

#include "runtime/plan/fusions/fuse_append.h"
#include "runtime/plan/fusions/fuse_attention.h"
#include "runtime/plan/fusions/fuse_convolution.h"
#include "runtime/plan/fusions/fuse_epilogue.h"
#include "runtime/plan/fusions/fuse_gelu.h"
#include "runtime/plan/fusions/fuse_layer_norm.h"

namespace graphd::runtime {

std::span<const Fusion> Fusions() {
  static const std::vector<Fusion> fusions = {
      {"append", FuseAppend},       {"layer_norm", FuseLayerNorm}, {"gelu", FuseGelu},
      {"attention", FuseAttention}, {"epilogue", FuseEpilogue},    {"convolution", FuseConvolution},
  };
  return fusions;
}

}  // namespace graphd::runtime
