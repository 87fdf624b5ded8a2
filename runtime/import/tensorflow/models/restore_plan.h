#pragma once

#include <map>
#include <string>

#include "runtime/checkpoint/checkpoint.h"
#include "runtime/import/tensorflow/source_graph.h"

namespace graphd::runtime::tf_import {

// What each variable, by its name, takes from a checkpoint.
using RestorePlan = std::map<std::string, checkpoint::Item>;

// Reads that from the nodes behind a Saver's restore op, without running them: they would also
// restore optimisers and tables that no signature needs.
RestorePlan PlanRestore(const SourceGraph& graph, const std::string& restore_op);

}  // namespace graphd::runtime::tf_import
