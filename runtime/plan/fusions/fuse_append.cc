#include "runtime/plan/fusions/fuse_append.h"

namespace graphd::runtime {
namespace {

bool IsFed(const Node* node) {
  while (node->Is("EnsureShape")) node = node->inputs[0].node;
  return node->Is("Placeholder");
}

}  // namespace

void FuseAppend(Rewriter& rewriter, const Node& last) {
  if (last.Is("ConcatV2") && last.inputs.size() == 3 && last.outputs[0].dtype < DType::kString &&
      IsFed(last.inputs[0].node) && rewriter.IsRoot(last)) {
    rewriter.Replace("_Append", last.inputs);
  }
}

}  // namespace graphd::runtime
