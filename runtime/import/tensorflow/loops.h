#pragma once

#include <absl/functional/function_ref.h>

#include "runtime/import/tensorflow/schedule.h"
#include "runtime/import/tensorflow/site.h"

namespace graphd::runtime::tf_import {

// Spells a loop's condition or body at `site`. It may be called more than once.
using LoopPart =
    absl::FunctionRef<Operands(Site& site, const Values& variables, const Operands& invariants)>;

// Adds a While, and returns the variables' last values.
Values AddWhile(const Values& initial, const Operands& invariants, LoopPart condition,
                LoopPart body, const std::string& name, Site& site);

// The same for a loop of TensorFlow 1, given the input of each of its Enter nodes.
Values TranslateLoop(const Loop& loop, const Operands& entering, Site& site);

}  // namespace graphd::runtime::tf_import
