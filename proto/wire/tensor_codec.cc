#include "proto/wire/tensor_codec.h"

#include <utility>

#include "proto/wire/value_lists.h"

namespace graphd::wire {

static_assert(v1::BOOL == static_cast<int>(DType::kBool) &&
              v1::RESOURCE == static_cast<int>(DType::kResource));

v1::DataType Encode(DType dtype) { return static_cast<v1::DataType>(dtype); }

DType Decode(v1::DataType dtype) {
  Require(dtype != v1::DATA_TYPE_UNSPECIFIED, kTypeMismatch, "the dtype is missing");
  Require(v1::DataType_IsValid(dtype), kTypeMismatch, "there is no dtype number {}",
          static_cast<int>(dtype));
  return static_cast<DType>(dtype);
}

void Encode(const Shape& shape, v1::Shape& message) {
  message.set_unknown_rank(!shape.has_rank());
  Encode(shape, *message.mutable_dims());
}

Shape Decode(const v1::Shape& message) {
  return message.unknown_rank() ? Shape::UnknownRank() : Decode(message.dims());
}

void Encode(const Shape& shape, DimsField& dims) { dims.Assign(shape.begin(), shape.end()); }

Shape Decode(const DimsField& dims) {
  Shape shape(std::span(dims.data(), dims.size()));
  shape.Validate();
  return shape;
}

void Encode(const Tensor& tensor, v1::Tensor& message, Form form) {
  message.set_dtype(Encode(tensor.dtype()));
  Encode(tensor.shape(), *message.mutable_shape());
  if (form == Form::kLists || tensor.dtype() == DType::kString) return EncodeList(tensor, message);
  message.mutable_data()->assign(tensor.data<char>(), tensor.bytes());
}

Tensor Decode(const v1::Tensor& message, const Account& account) {
  const DType dtype = Decode(message.dtype());
  Shape shape = Decode(message.shape());
  if (dtype == DType::kString || CountListed(message) > 0) {
    return DecodeList(dtype, std::move(shape), message, account);
  }
  return Tensor::FromBytes(dtype, std::move(shape), std::as_bytes(std::span(message.data())),
                           account);
}

int64_t EncodedBytes(const Tensor& tensor, Form form) {
  constexpr int64_t kLongestVarint = 10;
  int64_t bytes = (tensor.rank() + 4) * kLongestVarint;
  if (tensor.dtype() == DType::kString) {
    for (const auto string : tensor.values<std::string_view>()) bytes += std::ssize(string);
  } else if (form == Form::kBytes) {
    return bytes + tensor.bytes();
  }
  return bytes + tensor.size() * kLongestVarint;
}

}  // namespace graphd::wire
