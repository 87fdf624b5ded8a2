#pragma once

#include "runtime/import/tensorflow/site.h"

// The ops that call functions of a graph's library. Calls are inlined.
namespace graphd::runtime::tf_import {

Operands CallFunction(const std::string& name, const SourceNode& caller, const Operands& arguments,
                      Site& site);

Operands ConvertIf(const SourceNode& node, const Operands& inputs, Site& site);
Operands ConvertCase(const SourceNode& node, const Operands& inputs, Site& site);
Operands ConvertWhile(const SourceNode& node, const Operands& inputs, Site& site);

}  // namespace graphd::runtime::tf_import
