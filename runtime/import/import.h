#pragma once

#include "runtime/import/model.h"
#include "runtime/kernels/workspace.h"

namespace graphd::runtime {

// Translates the model in `file`, a uint8 vector, whatever its format. Fails with kBadFile on a
// damaged model, and with kUnsupported, naming all that is missing, on one that needs other ops.
Model ImportModel(Tensor file, const ImportOptions& options, const FileSource& other_files,
                  const kernels::Workspace& workspace);

}  // namespace graphd::runtime
