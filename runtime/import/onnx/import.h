#pragma once

#include "runtime/import/model.h"
#include "runtime/kernels/workspace.h"

namespace graphd::runtime {

// Translates the ONNX model in `file`, a uint8 vector. Fails with kBadFile on a damaged model, and
// with kUnsupported, naming all that is missing, on one that needs ops we do not have.
Model ImportOnnx(Tensor file, const FileSource& external_files,
                 const kernels::Workspace& workspace);

}  // namespace graphd::runtime
