#include "runtime/import/onnx/model_file.h"

#include <absl/functional/function_ref.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <limits>

#include "runtime/core/error.h"

namespace graphd::runtime::onnx_import {
namespace {

using google::protobuf::Message;
using Wire = google::protobuf::internal::WireFormatLite;

constexpr int kNodeOverloadField = 8;
constexpr int kFunctionDefaultsField = 11;
constexpr int kFunctionOverloadField = 13;

void RequireIntact(bool intact) {
  Require(intact, kBadFile,
          "the file is not an ONNX model or one of TensorFlow's, or is damaged or cut short");
}

// Parses a message, but hands each occurrence of one length-delimited field to `take` instead.
void ParseAllBut(int field, Bytes bytes, Message& message, absl::FunctionRef<void(Bytes)> take) {
  const int size = static_cast<int>(bytes.size());
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(bytes.data()),
                                                size);
  std::string rest;
  for (int start = 0; start < size; start = stream.CurrentPosition()) {
    const uint32_t tag = stream.ReadTag();
    if (tag == Wire::MakeTag(field, Wire::WIRETYPE_LENGTH_DELIMITED)) {
      int length = 0;
      RequireIntact(stream.ReadVarintSizeAsInt(&length) && stream.Skip(length));
      take(bytes.subspan(stream.CurrentPosition() - length, length));
    } else {
      RequireIntact(Wire::SkipField(&stream, tag));
      rest.append(reinterpret_cast<const char*>(&bytes[start]), stream.CurrentPosition() - start);
    }
  }
  RequireIntact(message.MergeFromString(rest));
}

std::vector<std::string> UnknownStrings(const google::protobuf::UnknownFieldSet& fields,
                                        int number) {
  std::vector<std::string> strings;
  for (int i = 0; i < fields.field_count(); ++i) {
    const google::protobuf::UnknownField& field = fields.field(i);
    if (field.number() != number) continue;
    RequireIntact(field.type() == google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED);
    strings.push_back(field.length_delimited());
  }
  return strings;
}

std::string LastOrEmpty(const std::vector<std::string>& strings) {
  return strings.empty() ? std::string() : strings.back();
}

}  // namespace

ModelFile::ModelFile(Bytes file) {
  Require(file.size() <= std::numeric_limits<int>::max(), kBadFile,
          "an ONNX file is under 2 GiB, with larger weights as external data; got {} bytes",
          file.size());
  ParseAllBut(onnx::ModelProto::kGraphFieldNumber, file, proto, [&](Bytes graph_bytes) {
    onnx::GraphProto& graph = *proto.mutable_graph();
    ParseAllBut(onnx::GraphProto::kInitializerFieldNumber, graph_bytes, graph, [&](Bytes bytes) {
      onnx::TensorProto& tensor = *graph.add_initializer();
      ParseAllBut(onnx::TensorProto::kRawDataFieldNumber, bytes, tensor,
                  [&](Bytes data) { raw_data[&tensor] = data; });
    });
  });
  RequireIntact(proto.has_graph() && proto.opset_import_size() > 0);
}

std::string OverloadOf(const onnx::NodeProto& node) {
  return LastOrEmpty(UnknownStrings(node.unknown_fields(), kNodeOverloadField));
}

std::string OverloadOf(const onnx::FunctionProto& function) {
  return LastOrEmpty(UnknownStrings(function.unknown_fields(), kFunctionOverloadField));
}

std::vector<onnx::AttributeProto> DefaultAttributesOf(const onnx::FunctionProto& function) {
  std::vector<onnx::AttributeProto> defaults;
  for (const auto& bytes : UnknownStrings(function.unknown_fields(), kFunctionDefaultsField)) {
    RequireIntact(defaults.emplace_back().ParseFromString(bytes));
  }
  return defaults;
}

}  // namespace graphd::runtime::onnx_import
