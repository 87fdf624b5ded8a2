#include "runtime/import/onnx/tensors.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "runtime/import/onnx/model_file.h"

namespace graphd::runtime::onnx_import {
namespace {

using onnx::TensorProto;

constexpr size_t kStretchBytes = 4 << 20;

Shape ShapeFrom(const google::protobuf::RepeatedField<int64_t>& dims) {
  Shape shape(Dims(dims.begin(), dims.end()));
  Require(shape.num_elements() != kUnknownDim, kBadFile, "a dimension is negative");
  return shape;
}

// Each number holds one element in its low bytes.
template <class Number>
Tensor FromNumbers(DType dtype, Shape shape, const google::protobuf::RepeatedField<Number>& numbers,
                   const Account& account) {
  Require(numbers.size() == shape.num_elements(), kBadFile, "shape {} has {} elements, got {}",
          shape, shape.num_elements(), numbers.size());
  Tensor tensor = Tensor::Allocate(dtype, std::move(shape), account);
  std::byte* element = tensor.mutable_data();
  for (Number number : numbers) {
    if (dtype == DType::kBool) number = number != 0;
    element = std::copy_n(reinterpret_cast<const std::byte*>(&number), SizeOf(dtype), element);
  }
  return tensor;
}

Tensor FromTypedFields(const TensorProto& proto, DType dtype, const Shape& shape,
                       const Account& account) {
  switch (dtype) {
    case DType::kFloat32:
      return FromNumbers(dtype, shape, proto.float_data(), account);
    case DType::kFloat64:
      return FromNumbers(dtype, shape, proto.double_data(), account);
    case DType::kInt64:
      return FromNumbers(dtype, shape, proto.int64_data(), account);
    case DType::kUInt32:
    case DType::kUInt64:
      return FromNumbers(dtype, shape, proto.uint64_data(), account);
    case DType::kString:
      return Tensor::Of<std::string_view>(
          shape, {proto.string_data().begin(), proto.string_data().end()}, account);
    default:
      return FromNumbers(dtype, shape, proto.int32_data(), account);
  }
}

const std::string* ExternalEntry(const TensorProto& proto, std::string_view key) {
  for (const onnx::StringStringEntryProto& entry : proto.external_data()) {
    if (entry.key() == key) return &entry.value();
  }
  return nullptr;
}

uint64_t ExternalNumber(const TensorProto& proto, std::string_view key) {
  uint64_t number = 0;
  const std::string* text = ExternalEntry(proto, key);
  Require(text == nullptr || absl::SimpleAtoi(*text, &number), kBadFile,
          "the {} of its external data is not a count of bytes", key);
  return number;
}

// Empty for a tensor that lies in the model's own file.
std::string LocationOf(const TensorProto& proto) {
  if (proto.data_location() != TensorProto::EXTERNAL) return {};
  const std::string* location = ExternalEntry(proto, "location");
  Require(location != nullptr && !location->empty(), kBadFile,
          "tensor '{}' has external data without a location", proto.name());
  return *location;
}

Bytes ExternalBytes(const TensorProto& proto, uint64_t needed, const Tensor& file) {
  const Bytes bytes = std::as_bytes(file.values<uint8_t>());
  const uint64_t offset = ExternalNumber(proto, "offset");
  const uint64_t stated = ExternalNumber(proto, "length");
  const uint64_t length = stated != 0 ? stated : needed;
  Require(offset <= bytes.size() && length <= bytes.size() - offset, kBadFile,
          "it needs {} bytes at offset {} of '{}', which has {}", length, offset, LocationOf(proto),
          bytes.size());
  return bytes.subspan(offset, length);
}

// Empty if the elements are in typed fields.
Bytes RawBytes(const TensorProto& proto, const ModelFile& model, const Tensor& file) {
  if (proto.data_location() == TensorProto::EXTERNAL) {
    const int64_t size = ShapeFrom(proto.dims()).num_elements();
    return ExternalBytes(proto, size * SizeOf(ElementType(proto.data_type())), file);
  }
  const auto raw = model.raw_data.find(&proto);
  return raw != model.raw_data.end() ? raw->second : std::as_bytes(std::span(proto.raw_data()));
}

// `used_up` hears of each stretch of the bytes as soon as it has been read.
Tensor Decode(const TensorProto& proto, Bytes bytes, absl::FunctionRef<void(Bytes)> used_up,
              const Account& account) {
  Require(!proto.has_segment(), kUnsupported, "a tensor in segments is not supported");
  const DType dtype = ElementType(proto.data_type());
  const Shape shape = ShapeFrom(proto.dims());
  if (bytes.empty()) return FromTypedFields(proto, dtype, shape, account);
  if (!kNumbers.contains(dtype) || bytes.size() != shape.num_elements() * SizeOf(dtype)) {
    return Tensor::FromBytes(dtype, shape, bytes, account);
  }
  Tensor tensor = Tensor::Allocate(dtype, shape, account);
  for (size_t first = 0; first < bytes.size(); first += kStretchBytes) {
    const Bytes stretch = bytes.subspan(first, std::min(kStretchBytes, bytes.size() - first));
    std::memcpy(tensor.mutable_data() + first, stretch.data(), stretch.size());
    used_up(stretch);
  }
  return tensor;
}

bool AreDisjoint(std::vector<Bytes> ranges) {
  std::ranges::sort(ranges, {}, &Bytes::data);
  const auto overlap = [](Bytes a, Bytes b) { return a.data() + a.size() > b.data(); };
  return std::ranges::adjacent_find(ranges, overlap) == ranges.end();
}

// So that the file shrinks as the tensors grow.
void DiscardIfWithin(const Tensor& file, Bytes bytes) {
  if (bytes.data() >= file.data() && bytes.data() < file.data() + file.bytes()) {
    file.buffer()->Discard(bytes.data() - file.buffer()->data(), std::ssize(bytes));
  }
}

template <class Action>
void AboutTensor(const TensorProto& proto, Action act) {
  try {
    act();
  } catch (const Error& error) {
    throw error.Within(fmt::format("tensor '{}'", proto.name()));
  }
}

}  // namespace

DType ElementType(int64_t onnx_type) {
  static const std::map<int64_t, DType> kTypes = {
      {TensorProto::BOOL, DType::kBool},         {TensorProto::INT8, DType::kInt8},
      {TensorProto::INT16, DType::kInt16},       {TensorProto::INT32, DType::kInt32},
      {TensorProto::INT64, DType::kInt64},       {TensorProto::UINT8, DType::kUInt8},
      {TensorProto::UINT16, DType::kUInt16},     {TensorProto::UINT32, DType::kUInt32},
      {TensorProto::UINT64, DType::kUInt64},     {TensorProto::FLOAT16, DType::kFloat16},
      {TensorProto::BFLOAT16, DType::kBFloat16}, {TensorProto::FLOAT, DType::kFloat32},
      {TensorProto::DOUBLE, DType::kFloat64},    {TensorProto::STRING, DType::kString}};
  const auto type = kTypes.find(onnx_type);
  Require(onnx_type > 0, kBadFile, "an element type is missing");
  Require(type != kTypes.end(), kUnsupported,
          "ONNX element type {} is not supported; graphd has no complex, 8-bit float or sub-byte "
          "types",
          onnx_type);
  return type->second;
}

Tensors::Tensors(std::span<const TensorProto* const> protos, const ModelFile& model,
                 const Tensor& model_file, const FileSource& external_files,
                 const kernels::Workspace& workspace) {
  std::map<std::string, std::vector<const TensorProto*>> by_location;
  for (const TensorProto* proto : protos) {
    if (tensors_.try_emplace(proto).second) by_location[LocationOf(*proto)].push_back(proto);
  }
  for (const auto& entry : by_location) {
    const Tensor file = entry.first.empty() ? model_file : external_files(entry.first);
    std::vector<Bytes> ranges;
    for (const TensorProto* proto : entry.second) {
      AboutTensor(*proto, [&] { ranges.push_back(RawBytes(*proto, model, file)); });
    }
    const bool read_once = AreDisjoint(ranges);
    const auto used_up = [&](Bytes bytes) {
      if (read_once) DiscardIfWithin(file, bytes);
    };
    workspace.ForEachTask(std::ssize(ranges), [&](int64_t i) {
      const TensorProto& proto = *entry.second[i];
      AboutTensor(proto, [&] {
        tensors_.at(&proto) = Decode(proto, ranges[i], used_up, workspace.account());
      });
    });
  }
}

Value Tensors::Constant(const TensorProto& proto, Builder& builder) const {
  return builder.Constant(tensors_.at(&proto));
}

Value Tensors::Constant(const onnx::SparseTensorProto& proto, Builder& builder) const {
  const Shape shape = ShapeFrom(proto.dims());
  const Value dims = builder.Ints({shape.begin(), shape.end()});
  const Value values = Constant(proto.values(), builder);
  const Value indices = Constant(proto.indices(), builder);
  if (indices.shape().rank() == 2) return builder.Op("ScatterNd", {indices, values, dims});
  const Value offsets = builder.Op("ExpandDims", {indices, builder.Int(1)});
  const Value flat =
      builder.Op("ScatterNd", {offsets, values, builder.Ints({shape.num_elements()})});
  return builder.Op("Reshape", {flat, dims});
}

}  // namespace graphd::runtime::onnx_import
