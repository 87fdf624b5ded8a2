#pragma once

#include "graphd/v1/master.pb.h"
#include "runtime/core/tensor.h"

// The typed lists of a Tensor message, in which a person can read and write values.
namespace graphd::wire {

// The elements in all of the lists.
int64_t CountListed(const v1::Tensor& message);

void EncodeList(const Tensor& tensor, v1::Tensor& message);
Tensor DecodeList(DType dtype, Shape shape, const v1::Tensor& message, const Account& account);

}  // namespace graphd::wire
