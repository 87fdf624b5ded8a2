#include "runtime/plan/simplify.h"

namespace graphd::runtime {

bool ChangesNothing(const Node& node) {
  const bool keeps_elements = node.Is("Identity") || node.Is("Cast") || node.Is("EnsureShape") ||
                              (node.settled && (node.Is("Reshape") || node.Is("BroadcastTo")));
  if (!keeps_elements) return false;
  const Endpoint input = node.inputs[0];
  return (!node.device || node.device == input.node->device) &&
         node.outputs[0].dtype == input.type().dtype && node.outputs[0].shape == input.type().shape;
}

}  // namespace graphd::runtime
