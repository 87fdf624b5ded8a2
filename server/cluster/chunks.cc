#include "server/cluster/chunks.h"

#include "proto/wire/chunks.h"
#include "proto/wire/tensor_codec.h"
#include "runtime/kernels/movement/copy.h"

namespace graphd::server::cluster {

using graphd::worker::v1::Chunk;

void SendInChunks(const Tensor& tensor, Chunk first, const kernels::Workspace& workspace,
                  absl::FunctionRef<void(const Chunk&)> send) {
  Require(tensor.dtype() != DType::kResource, kUnsupported,
          "a variable or a list cannot leave its device");
  const Tensor flat = wire::Flatten(kernels::Dense(tensor, workspace), workspace.account());
  first.mutable_type()->set_dtype(wire::Encode(tensor.dtype()));
  wire::Encode(tensor.shape(), *first.mutable_type()->mutable_shape());
  first.set_total_bytes(flat.bytes());
  wire::ForEachChunk(wire::BytesOf(flat), [&](std::string_view bytes) {
    first.mutable_data()->assign(bytes);
    send(first);
    first.Clear();
    return true;
  });
}

Tensor Assemble(const Chunk& first, const Account& account, absl::FunctionRef<bool(Chunk&)> read) {
  wire::ChunkAssembler assembler(wire::Decode(first.type().dtype()),
                                 wire::Decode(first.type().shape()), first.total_bytes(), account);
  assembler.Append(first.data());
  for (Chunk next; read(next);) assembler.Append(next.data());
  return std::move(assembler).Finish();
}

}  // namespace graphd::server::cluster
