#pragma once

#include "runtime/graph/op.h"
#include "runtime/import/tensorflow/source_node.h"
#include "runtime/kernels/workspace.h"

namespace graphd::runtime::tf_import {

// Those attributes of `node` that `op` has. The others repeat the inputs' types, or are hints.
NamedAttrs AttributesFor(const OpDef& op, const SourceNode& node,
                         const kernels::Workspace& workspace);

}  // namespace graphd::runtime::tf_import
