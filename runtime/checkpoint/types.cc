#include "runtime/checkpoint/types.h"

#include <algorithm>

namespace graphd::runtime::checkpoint {
namespace {

using TypePair = std::pair<tensorflow::DataType, DType>;

constexpr int kReferenceOffset = 100;
constexpr TypePair kTypes[] = {
    {tensorflow::DT_FLOAT, DType::kFloat32},     {tensorflow::DT_INT32, DType::kInt32},
    {tensorflow::DT_INT64, DType::kInt64},       {tensorflow::DT_DOUBLE, DType::kFloat64},
    {tensorflow::DT_BOOL, DType::kBool},         {tensorflow::DT_STRING, DType::kString},
    {tensorflow::DT_INT8, DType::kInt8},         {tensorflow::DT_INT16, DType::kInt16},
    {tensorflow::DT_UINT8, DType::kUInt8},       {tensorflow::DT_UINT16, DType::kUInt16},
    {tensorflow::DT_UINT32, DType::kUInt32},     {tensorflow::DT_UINT64, DType::kUInt64},
    {tensorflow::DT_HALF, DType::kFloat16},      {tensorflow::DT_BFLOAT16, DType::kBFloat16},
    {tensorflow::DT_RESOURCE, DType::kResource}, {tensorflow::DT_VARIANT, DType::kResource},
};

}  // namespace

DType DecodeType(tensorflow::DataType type) {
  const auto plain = static_cast<tensorflow::DataType>(type % kReferenceOffset);
  const TypePair* found = std::ranges::find(kTypes, plain, &TypePair::first);
  if (found != std::end(kTypes)) return found->second;
  const std::string& name = tensorflow::DataType_Name(plain);
  Fail(kUnsupported, "graphd has no type {}", name.empty() ? std::to_string(plain) : name);
}

tensorflow::DataType EncodeType(DType dtype) {
  return std::ranges::find(kTypes, dtype, &TypePair::second)->first;
}

Shape DecodeShape(const tensorflow::TensorShapeProto& shape) {
  if (shape.unknown_rank()) return Shape::UnknownRank();
  Shape decoded;
  for (const auto& dim : shape.dim()) decoded.push_back(dim.size());
  decoded.Validate();
  return decoded;
}

void EncodeShape(const Shape& shape, tensorflow::TensorShapeProto& message) {
  for (const int64_t dim : shape) message.add_dim()->set_size(dim);
}

}  // namespace graphd::runtime::checkpoint
