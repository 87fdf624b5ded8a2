#pragma once

#include <google/protobuf/repeated_field.h>

#include <cstdint>

#include "graphd/v1/master.pb.h"
#include "runtime/core/tensor.h"

// Types, shapes and tensors to and from their messages, for the daemon and its clients alike.
// Decoding trusts nothing.
namespace graphd::wire {

using DimsField = google::protobuf::RepeatedField<int64_t>;

v1::DataType Encode(DType dtype);
DType Decode(v1::DataType dtype);

void Encode(const Shape& shape, v1::Shape& message);
Shape Decode(const v1::Shape& message);
void Encode(const Shape& shape, DimsField& dims);
Shape Decode(const DimsField& dims);

enum class Form { kBytes, kLists };

// The tensor is dense.
void Encode(const Tensor& tensor, v1::Tensor& message, Form form = Form::kBytes);
Tensor Decode(const v1::Tensor& message, const Account& account = UnlimitedAccount());
// No less than the size of the message.
int64_t EncodedBytes(const Tensor& tensor, Form form);

}  // namespace graphd::wire
