#pragma once

#include "runtime/checkpoint/index.h"
#include "runtime/core/tensor.h"
#include "runtime/kernels/workspace.h"

// The bytes of tensors in a checkpoint's data files.
namespace graphd::runtime::checkpoint {

// Appends a dense tensor to a file of `offset` bytes, and describes it.
Entry WriteTensor(const Tensor& tensor, const File& shard, int64_t offset,
                  const kernels::Workspace& workspace);

// Fails with kDamagedCheckpoint.
Tensor ReadTensor(const Entry& entry, const Source& shard, const kernels::Workspace& workspace);

}  // namespace graphd::runtime::checkpoint
