#include "runtime/kernels/movement/append.h"

#include <atomic>

#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/views.h"

namespace graphd::kernels {
namespace {

// With room for a quarter more, a tensor that keeps growing copies each row about five times.
int64_t CapacityFor(int64_t length) { return length + length / 4; }

struct GrowingBuffer : Buffer {
  GrowingBuffer(DType dtype, const Shape& capacity, int axis, int64_t length,
                const Account& account)
      : Buffer(capacity.num_elements() * static_cast<int64_t>(SizeOf(dtype)), account),
        dtype(dtype),
        capacity(capacity),
        axis(axis),
        first_length(length),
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
  Shape capacity = head.shape();
  capacity[axis] = CapacityFor(length);
  Tensor joined = Front(
      std::make_shared<GrowingBuffer>(head.dtype(), capacity, axis, length, workspace.account()),
      length);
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

}  // namespace graphd::kernels
