#include "server/state/value_codec.h"

#include <algorithm>

#include "proto/wire/chunks.h"
#include "proto/wire/tensor_codec.h"
#include "runtime/core/constant_buffer.h"
#include "runtime/device/remote_buffer.h"
#include "runtime/kernels/movement/append.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/views.h"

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

void EncodeAlone(const Tensor& tensor, BlobSink& blobs, stored::Value& message) {
  if (IsSmall(tensor)) return EncodeSmall(tensor, message);
  message.mutable_view()->set_base(PutBase(tensor, blobs));
  wire::Encode(tensor.shape(), *message.mutable_view()->mutable_shape());
}

Tensor ValueReader::Decode(const stored::Value& message) {
  Tensor tensor = message.has_view() ? Decode(message.view()) : Decode(message.tensor());
  return devices_[devices_.Find(message.device()).value_or(0)].Adopt(std::move(tensor), account_);
}

Tensor ValueReader::Decode(const stored::Tensor& message) {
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
      message.bytes(), account_);
  assembler.Append(message.data());
  for (const Digest& chunk : message.chunks()) assembler.Append(blobs_.Get(chunk));
  Tensor elements = std::move(assembler).Finish();
  if (!message.has_room()) return elements;
  Tensor tensor = kernels::AllocateWithRoom(dtype, shape, room, account_);
  Tensor place = WithAxisFirst(tensor, room.axis);
  kernels::Copy(elements, place, kernels::Workspace(account_));
  return tensor;
}

Tensor ValueReader::Decode(const stored::Value::View& view) {
  const Tensor& base = BaseOf(view);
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
const Tensor& ValueReader::BaseOf(const stored::Value::View& view) {
  if (const auto own = own_bases_.find(view.base()); own != own_bases_.end()) return own->second;
  const auto message = blobs_.GetMessage<stored::Tensor>(view.base());
  for (auto [known, end] = bases_.equal_range(view.base()); known != end; ++known) {
    if (!view.borrowed() && !known->second.borrowed) continue;
    // The session has a copy of its own on the disk, which it will need once the other has ended.
    for (const Digest& chunk : message.chunks()) blobs_.Get(chunk);
    return own_bases_[view.base()] = known->second.tensor;
  }
  const Tensor base = Decode(message);
  bases_.emplace(view.base(), KnownBase{base, view.borrowed()});
  return own_bases_[view.base()] = base;
}

}  // namespace graphd::server::state
