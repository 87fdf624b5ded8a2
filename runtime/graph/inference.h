#pragma once

#include <optional>
#include <vector>

#include "runtime/graph/node.h"
#include "runtime/kernels/workspace.h"

namespace graphd::runtime {

// Whether the op is stateful, or calls a function that is.
bool IsStateful(const Node& node);

// Checks a node against its op's record, and fills in its outputs' types.
void InferNode(Node& node, const kernels::Workspace& workspace);

// Computes a node ahead of any run, if it is stateless, its inputs are known and its outputs have
// at most `max_elements` in all. A node that fails is left for the run to report.
std::optional<std::vector<Tensor>> Evaluate(const Node& node, int64_t max_elements,
                                            const kernels::Workspace& workspace);

// Records the value of a small node that follows from constants, for later shape rules to use.
void PropagateConstant(Node& node, const kernels::Workspace& workspace);

}  // namespace graphd::runtime
