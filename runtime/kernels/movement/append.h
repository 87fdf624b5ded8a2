#pragma once

#include <optional>

#include "runtime/core/tensor.h"
#include "runtime/kernels/workspace.h"

namespace graphd::kernels {

// Joins two tensors of plain numbers, in a buffer with spare room along `axis`. The first append
// to the result claims that room and copies only its own tail; a second one, a fork, copies all.
// No element that a tensor can see is ever written again, so `head` stays as it is.
Tensor Append(const Tensor& head, const Tensor& tail, int axis, const Workspace& workspace);

// Whether the tensor is a result of Append, and so better kept with its gaps than made dense.
bool IsAppended(const Tensor& tensor);

// How the buffer of such a tensor is laid out along the axis on which it grows.
struct Room {
  int axis;
  int64_t shortest;  // Of the tensors in it.
  int64_t capacity;
};

std::optional<Room> RoomOf(const Tensor& tensor);
// An uninitialised tensor that is as Append would have left it.
Tensor AllocateWithRoom(DType dtype, Shape shape, const Room& room, const Account& account);

}  // namespace graphd::kernels
