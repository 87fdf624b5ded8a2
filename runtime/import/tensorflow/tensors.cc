#include "runtime/import/tensorflow/tensors.h"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>

#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/new_tensors.h"
#include "runtime/kernels/movement/views.h"

namespace graphd::runtime::tf_import {
namespace {

template <class Stored, class List>
Tensor FromList(DType dtype, const List& list, const Account& account) {
  Tensor tensor = Tensor::Allocate(dtype, {list.size()}, account);
  std::ranges::transform(list, tensor.mutable_data<Stored>(),
                         [](auto value) { return static_cast<Stored>(value); });
  return tensor;
}

// A vector of the values that are listed.
Tensor ListedValues(DType dtype, const tensorflow::TensorProto& message, const Account& account) {
  switch (dtype) {
    case DType::kFloat32:
      return FromList<float>(
          dtype, IsComplex(message.dtype()) ? message.scomplex_val() : message.float_val(),
          account);
    case DType::kFloat64:
      return FromList<double>(
          dtype, IsComplex(message.dtype()) ? message.dcomplex_val() : message.double_val(),
          account);
    case DType::kFloat16:
    case DType::kBFloat16:
      return FromList<uint16_t>(dtype, message.half_val(), account);
    case DType::kBool:
      return FromList<bool>(dtype, message.bool_val(), account);
    case DType::kInt8:
    case DType::kUInt8:
      return FromList<uint8_t>(dtype, message.int_val(), account);
    case DType::kInt16:
    case DType::kUInt16:
      return FromList<uint16_t>(dtype, message.int_val(), account);
    case DType::kInt32:
      return FromList<int32_t>(dtype, message.int_val(), account);
    case DType::kInt64:
      return FromList<int64_t>(dtype, message.int64_val(), account);
    case DType::kUInt32:
      return FromList<uint32_t>(dtype, message.uint32_val(), account);
    case DType::kUInt64:
      return FromList<uint64_t>(dtype, message.uint64_val(), account);
    default:
      const auto& strings = message.string_val();
      return Tensor::Of({strings.size()},
                        std::vector<std::string_view>(strings.begin(), strings.end()), account);
  }
}

// Cuts the list short, or repeats its last value, which consists of `parts` elements.
Tensor Padded(const Tensor& listed, int64_t size, int64_t parts,
              const kernels::Workspace& workspace) {
  Require(listed.size() % parts == 0, kBadSize, "a complex number lacks its second part");
  if (listed.size() >= size)
    return kernels::Compact(kernels::Narrowed(listed, 0, 0, size), workspace);
  const Tensor whole = kernels::Zeros(listed.dtype(), {size}, workspace);
  if (listed.size() > 0) {
    const int64_t missing = size - listed.size();
    Tensor head = kernels::Narrowed(whole, 0, 0, listed.size());
    Tensor tail =
        kernels::Narrowed(whole, 0, listed.size(), missing).Reshaped({missing / parts, parts});
    const Tensor last = kernels::Narrowed(listed, 0, listed.size() - parts, parts);
    kernels::Copy(listed, head, workspace);
    kernels::Copy(kernels::BroadcastView(last, tail.shape()), tail, workspace);
  }
  return whole.dtype() == DType::kString ? kernels::Clone(whole, workspace) : whole;
}

}  // namespace

bool IsComplex(tensorflow::DataType type) {
  return type == tensorflow::DT_COMPLEX64 || type == tensorflow::DT_COMPLEX128;
}

DType CarrierType(tensorflow::DataType type) {
  if (!IsComplex(type)) return DecodeType(type);
  return type == tensorflow::DT_COMPLEX64 ? DType::kFloat32 : DType::kFloat64;
}

void MakeComplex(tensorflow::TensorProto& message) {
  const bool single = message.dtype() == tensorflow::DT_FLOAT;
  message.set_dtype(single ? tensorflow::DT_COMPLEX64 : tensorflow::DT_COMPLEX128);
  message.mutable_tensor_shape()->mutable_dim()->RemoveLast();
}

Tensor DecodeTensor(const tensorflow::TensorProto& message, const kernels::Workspace& workspace) {
  const DType dtype = CarrierType(message.dtype());
  Require(dtype != DType::kResource, kUnsupported, "a resource or a variant cannot be a value");
  Shape shape = DecodeShape(message.tensor_shape());
  const int64_t parts = IsComplex(message.dtype()) ? 2 : 1;
  if (parts > 1) shape.push_back(parts);
  Require(shape.is_known(), kBadSize, "a tensor's shape must be known, got {}", shape);
  const std::string& content = message.tensor_content();
  const Account& account = workspace.account();
  if (content.empty()) {
    return Padded(ListedValues(dtype, message, account), shape.num_elements(), parts, workspace)
        .Reshaped(shape);
  }
  return dtype == DType::kString
             ? Tensor::Of(shape, SplitStrings(content, shape.num_elements()), account)
             : Tensor::FromBytes(dtype, shape, std::as_bytes(std::span(content)), account);
}

void EncodeTensor(const Tensor& tensor, tensorflow::TensorProto& message) {
  message.set_dtype(EncodeType(tensor.dtype()));
  EncodeShape(tensor.shape(), *message.mutable_tensor_shape());
  if (tensor.dtype() != DType::kString) {
    return message.set_tensor_content(tensor.data(), tensor.bytes());
  }
  for (const std::string_view string : tensor.values<std::string_view>()) {
    message.add_string_val(string.data(), string.size());
  }
}

std::vector<std::string_view> SplitStrings(std::string_view content, int64_t count) {
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(content.data()),
                                               static_cast<int>(content.size()));
  std::vector<uint32_t> lengths;
  while (std::ssize(lengths) < count) {
    Require(input.ReadVarint32(&lengths.emplace_back()), kBadSize,
            "the strings' lengths break off");
  }
  content.remove_prefix(input.CurrentPosition());
  std::vector<std::string_view> strings;
  for (const uint32_t length : lengths) {
    Require(length <= content.size(), kBadSize, "the strings' bytes break off");
    strings.push_back(content.substr(0, length));
    content.remove_prefix(length);
  }
  return strings;
}

}  // namespace graphd::runtime::tf_import
