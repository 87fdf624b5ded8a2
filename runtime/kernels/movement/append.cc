#include "runtime/kernels/movement/append.h"

#include <atomic>

#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/views.h"

namespace graphd::kernels {
namespace {

// With room for a quarter more, a tensor that keeps growing copies each row about five times.
int64_t CapacityFor(int64_t length) { return length + length / 4; }

struct GrowingBuffer : Buffer {
  GrowingBuffer(DType dtype, const Shape& capacity, int axis, int64_t first_length, int64_t length,
                const Account& account)
      : Buffer(capacity.num_elements() * static_cast<int64_t>(SizeOf(dtype)), account),
        dtype(dtype),
        capacity(capacity),
        axis(axis),
        first_length(first_length),
        claimed(length) {}

  const DType dtype;
  const Shape capacity;
  const int axis;
  const int64_t first_length;
  std::atomic<int64_t> claimed;
};

Tensor Front(const std::shared_ptr<Buffer>& memory, int64_t length) {
  const auto& buffer = static_cast<const GrowingBuffer&>(*memory);
  return Narrowed(Tensor::FromBuffer(buffer.dtype, buffer.capacity, memory), buffer.axis, 0,
                  length);
}

bool ClaimRoom(const Tensor& head, int axis, int64_t length) {
  if (!IsAppended(head)) return false;
  auto& buffer = static_cast<GrowingBuffer&>(*head.buffer());
  int64_t end = head.dim(axis);
  return axis == buffer.axis && length <= buffer.capacity[axis] &&
         buffer.claimed.compare_exchange_strong(end, length);
}

Tensor CopyWithRoom(const Tensor& head, int axis, int64_t length, const Workspace& workspace) {
  Shape shape = head.shape();
  shape[axis] = length;
  Tensor joined = AllocateWithRoom(head.dtype(), std::move(shape),
                                   {axis, length, CapacityFor(length)}, workspace.account());
  Tensor place = Narrowed(joined, axis, 0, head.dim(axis));
  Copy(head, place, workspace);
  return joined;
}

}  // namespace

Tensor Append(const Tensor& head, const Tensor& tail, int axis, const Workspace& workspace) {
  const int64_t length = head.dim(axis) + tail.dim(axis);
  Tensor joined = ClaimRoom(head, axis, length) ? Front(head.buffer(), length)
                                                : CopyWithRoom(head, axis, length, workspace);
  Tensor place = Narrowed(joined, axis, head.dim(axis), tail.dim(axis));
  Copy(tail, place, workspace);
  return joined;
}

bool IsAppended(const Tensor& tensor) {
  const auto* buffer = dynamic_cast<const GrowingBuffer*>(tensor.buffer().get());
  if (buffer == nullptr || tensor.rank() != buffer->capacity.rank()) return false;
  const int64_t length = tensor.dim(buffer->axis);
  if (length < buffer->first_length || length > buffer->capacity[buffer->axis]) return false;
  const Tensor front = Front(tensor.buffer(), length);
  return tensor.data() == front.data() && tensor.dtype() == front.dtype() &&
         tensor.shape() == front.shape() && tensor.strides() == front.strides();
}

std::optional<Room> RoomOf(const Tensor& tensor) {
  if (!IsAppended(tensor)) return std::nullopt;
  const auto& buffer = static_cast<const GrowingBuffer&>(*tensor.buffer());
  return Room{buffer.axis, buffer.first_length, buffer.capacity[buffer.axis]};
}

Tensor AllocateWithRoom(DType dtype, Shape shape, const Room& room, const Account& account) {
  const int64_t length = std::exchange(shape[room.axis], room.capacity);
  return Front(
      std::make_shared<GrowingBuffer>(dtype, shape, room.axis, room.shortest, length, account),
      length);
}

}  // namespace graphd::kernels
