#pragma once

#include "runtime/import/tensorflow/functions.h"

namespace graphd::runtime::tf_import {

// Spells one node in our ops, and returns its outputs. Our vocabulary is TensorFlow's, so most
// nodes become the op of their name. Fails with kUnsupported on one that we lack.
Operands Convert(const SourceNode& node, const Operands& inputs, Wanted wanted, Site& site);

// Whether Convert knows an op.
bool CanConvert(const std::string& op, const Library& library);

// Of a node that states its output's type and shape.
TensorType PlaceholderType(const SourceNode& node);

}  // namespace graphd::runtime::tf_import
