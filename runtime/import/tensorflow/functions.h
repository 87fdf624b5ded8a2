#pragma once

#include "runtime/import/tensorflow/site.h"

// The ops that call functions of a graph's library. Calls are inlined.
namespace graphd::runtime::tf_import {

// Whether anything uses an output. As in TensorFlow, what only the others need does not run; their
// operands stay empty.
using Wanted = absl::FunctionRef<bool(int output)>;

// Of a function that the node names as its op or in its attribute `f`.
Operands ConvertCall(const SourceNode& node, const Operands& inputs, Wanted wanted, Site& site);
Operands ConvertIf(const SourceNode& node, const Operands& inputs, Wanted wanted, Site& site);
Operands ConvertCase(const SourceNode& node, const Operands& inputs, Wanted wanted, Site& site);
Operands ConvertWhile(const SourceNode& node, const Operands& inputs, Wanted wanted, Site& site);

}  // namespace graphd::runtime::tf_import
