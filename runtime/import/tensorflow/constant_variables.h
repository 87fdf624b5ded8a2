#pragma once

#include "runtime/import/tensorflow/site.h"

namespace graphd::runtime::tf_import {

// The output of a node that only reads a resource variable, if that is a constant in this
// translation. Nothing for any other node.
std::optional<Value> ReadConstantVariable(const SourceNode& node, const Operands& inputs,
                                          Site& site);

}  // namespace graphd::runtime::tf_import
