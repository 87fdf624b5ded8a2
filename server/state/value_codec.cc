#include "server/state/value_codec.h"

#include <algorithm>

#include "proto/wire/chunks.h"
#include "proto/wire/tensor_codec.h"
#include "runtime/core/constant_buffer.h"
#include "runtime/device/remote_buffer.h"
#include "runtime/kernels/movement/append.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/views.h"
#include "server/machine.h"

namespace graphd::server::state {
namespace {

Dims MovedFirst(Dims dims, int axis) {
  std::rotate(dims.begin(), dims.begin() + axis, dims.begin() + axis + 1);
  return dims;
}

// In this order an append adds chunks, and changes none but the last.
Tensor WithAxisFirst(const Tensor& tensor, int axis) {
  return tensor.View(Shape(MovedFirst(tensor.shape().dims(), axis)),
                     MovedFirst(tensor.strides(), axis));
}

// Fills in the type and the shape. A copy that it needs lives briefly, and is the daemon's own.
Tensor Flatten(const Tensor& tensor, const Tensor& in_order, stored::Tensor& message) {
  message.set_dtype(wire::Encode(tensor.dtype()));
  wire::Encode(tensor.shape(), *message.mutable_shape());
  const kernels::Workspace workspace;
  const Tensor local = ConstantBuffer::Borrow(runtime::Here(in_order, workspace));
  Tensor flat = wire::Flatten(kernels::Dense(local, workspace));
  message.set_bytes(flat.bytes());
  return flat;
}

// A remote worker's tensors wait here until they are used, and count against quotas from then on.
// Those that shared their memory on the worker do not do so here, and might not fit any quota.
const Account& WaitingRoom() {
  static const auto account = std::make_shared<MemoryAccount>(
      nullptr, AvailableMemory() / 2, "the room for the tensors of workers");
  return account;
}

}  // namespace

bool IsSmall(const Tensor& tensor) {
  const bool has_strings = tensor.dtype() == DType::kString;
  return (has_strings ? tensor.buffer()->bytes() : tensor.bytes()) <= kLargestInlineBytes;
}

void EncodeSmall(const Tensor& tensor, stored::Value& message) {
  stored::Tensor& small = *message.mutable_tensor();
  const Tensor flat = Flatten(tensor, tensor, small);
  small.mutable_data()->assign(wire::BytesOf(flat));
}

Tensor WholeBufferOf(const Tensor& tensor) {
  if (!tensor.dense() || tensor.dtype() == DType::kString) return tensor;
  const auto element_bytes = static_cast<int64_t>(SizeOf(tensor.dtype()));
  const int64_t before = tensor.offset() / element_bytes;
  return tensor.View({before + (tensor.buffer()->bytes() - tensor.offset()) / element_bytes}, {1},
                     -before);
}

Digest PutBase(const Tensor& base, BlobSink& blobs) {
  stored::Tensor message;
  const std::optional<kernels::Room> room = kernels::RoomOf(base);
  if (room) {
    message.mutable_room()->set_axis(room->axis);
    message.mutable_room()->set_shortest(room->shortest);
    message.mutable_room()->set_capacity(room->capacity);
  }
  const Tensor flat = Flatten(base, room ? WithAxisFirst(base, room->axis) : base, message);
  if (!room) wire::Encode(Shape{base.size()}, *message.mutable_shape());
  if (flat.bytes() <= wire::kChunkBytes) {
    message.mutable_data()->assign(wire::BytesOf(flat));
  } else {
    wire::ForEachChunk(wire::BytesOf(flat), [&](std::string_view chunk) {
      message.add_chunks(blobs.Put(chunk));
      return true;
    });
  }
  return blobs.PutMessage(message);
}

void EncodeAlone(const Tensor& constant, BlobSink& blobs, stored::Value& message,
                 const MemoryAccount* owner) {
  const Tensor tensor = ConstantBuffer::Borrow(constant);
  if (IsSmall(tensor)) return EncodeSmall(tensor, message);
  const Tensor base = WholeBufferOf(tensor);
  message.mutable_view()->set_borrowed(owner != nullptr && base.buffer()->account().get() != owner);
  message.mutable_view()->set_base(PutBase(base, blobs));
  message.mutable_view()->set_offset((tensor.offset() - base.offset()) /
                                     static_cast<int64_t>(SizeOf(tensor.dtype())));
  wire::Encode(tensor.shape(), *message.mutable_view()->mutable_shape());
}

Tensor ValueReader::Decode(const stored::Value& message) {
  const DeviceId device = devices_.Find(message.device()).value_or(0);
  const Account& payer = devices_.IsRemote(device)   ? WaitingRoom()
                         : message.view().borrowed() ? lender_
                                                     : account_;
  Tensor tensor =
      message.has_view() ? Decode(message.view(), payer) : Decode(message.tensor(), payer);
  return devices_[device].Adopt(std::move(tensor), account_);
}

Tensor ValueReader::Decode(const stored::Tensor& message, const Account& payer) {
  const DType dtype = wire::Decode(message.dtype());
  const Shape shape = wire::Decode(message.shape());
  const kernels::Room room{message.room().axis(), message.room().shortest(),
                           message.room().capacity()};
  Require(dtype != DType::kResource && shape.is_known() &&
              (!message.has_room() ||
               (dtype != DType::kString && room.axis >= 0 && room.axis < shape.rank() &&
                room.shortest <= shape[room.axis] && shape[room.axis] <= room.capacity)),
          kDamaged, "a tensor is damaged");
  wire::ChunkAssembler assembler(
      dtype, message.has_room() ? Shape(MovedFirst(shape.dims(), room.axis)) : shape,
      message.bytes(), payer);
  assembler.Append(message.data());
  for (const Digest& chunk : message.chunks()) assembler.Append(blobs_.Get(chunk));
  Tensor elements = std::move(assembler).Finish();
  if (!message.has_room()) return elements;
  Tensor tensor = kernels::AllocateWithRoom(dtype, shape, room, payer);
  Tensor place = WithAxisFirst(tensor, room.axis);
  kernels::Copy(elements, place, kernels::Workspace(payer));
  return tensor;
}

Tensor ValueReader::Decode(const stored::Value::View& view, const Account& payer) {
  const Tensor& base = BaseOf(view, payer);
  const Shape shape = wire::Decode(view.shape());
  Require(shape.is_known(), kDamaged, "a view is damaged");
  if (const std::optional<kernels::Room> room = kernels::RoomOf(base)) {
    Require(shape.rank() == base.rank() && shape[room->axis] <= base.dim(room->axis), kDamaged,
            "a view is damaged");
    return kernels::Narrowed(base, room->axis, 0, shape[room->axis]);
  }
  Require(base.dense() && view.offset() >= 0 && shape.num_elements() <= base.size() - view.offset(),
          kDamaged, "a view is damaged");
  return base.View(shape, DenseStrides(shape), view.offset());
}

// Sessions whose tensors merely happen to be equal each pay for their own.
const Tensor& ValueReader::BaseOf(const stored::Value::View& view, const Account& payer) {
  if (const auto own = own_bases_.find(view.base()); own != own_bases_.end()) return own->second;
  const auto message = blobs_.GetMessage<stored::Tensor>(view.base());
  for (auto [known, end] = bases_.equal_range(view.base()); known != end; ++known) {
    if (!view.borrowed() && !known->second.borrowed) continue;
    // The session has a copy of its own on the disk, which it will need once the other has ended.
    for (const Digest& chunk : message.chunks()) blobs_.Get(chunk);
    return own_bases_[view.base()] = known->second.tensor;
  }
  const Tensor base = Decode(message, payer);
  bases_.emplace(view.base(), KnownBase{base, view.borrowed()});
  return own_bases_[view.base()] = base;
}

}  // namespace graphd::server::state
