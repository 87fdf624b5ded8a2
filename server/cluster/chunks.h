#pragma once

#include <absl/functional/function_ref.h>

#include "graphd/worker/v1/worker.pb.h"
#include "runtime/core/tensor.h"
#include "runtime/kernels/workspace.h"

// A tensor as the messages of Put and Get.
namespace graphd::server::cluster {

// `first` gets the type, and is the first message.
void SendInChunks(const Tensor& tensor, graphd::worker::v1::Chunk first,
                  const kernels::Workspace& workspace,
                  absl::FunctionRef<void(const graphd::worker::v1::Chunk&)> send);

// `read` returns false at the end of the stream.
Tensor Assemble(const graphd::worker::v1::Chunk& first, const Account& account,
                absl::FunctionRef<bool(graphd::worker::v1::Chunk&)> read);

}  // namespace graphd::server::cluster
