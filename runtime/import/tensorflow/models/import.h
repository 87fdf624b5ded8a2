#pragma once

#include "runtime/import/model.h"
#include "runtime/kernels/workspace.h"

namespace graphd::runtime::tf_import {

// Translates a frozen GraphDef or a SavedModel, as ImportModel does. Variables become constants,
// but for those that the model changes: they are the session's, and start with their saved values.
Model Import(Tensor file, const ImportOptions& options, const FileSource& other_files,
             const kernels::Workspace& workspace);

}  // namespace graphd::runtime::tf_import
