#pragma once

#include "runtime/import/tensorflow/models/ports.h"

namespace graphd::runtime::tf_import {

// Fails with kUnsupported, naming them all, if the outputs need ops that we lack.
void RequireKnownOps(const SourceGraph& graph, const Interface& interface);

}  // namespace graphd::runtime::tf_import
