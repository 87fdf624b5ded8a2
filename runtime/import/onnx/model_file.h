#pragma once

#include <absl/container/flat_hash_map.h>
#include <onnx/onnx_pb.h>

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace graphd::runtime::onnx_import {

using Bytes = std::span<const std::byte>;

// A parsed model. The weights are nearly all of a file, so the parser does not copy them.
struct ModelFile {
  onnx::ModelProto proto;
  // Where the raw data of the main graph's initializers lies in the file.
  absl::flat_hash_map<const onnx::TensorProto*, Bytes> raw_data;

  // Fails with kBadFile.
  explicit ModelFile(Bytes file);
};

// The fields below are newer than libonnx 1.12, which keeps them as unknown ones. The format's
// other additions are annotations, and element types that we refuse by number.

// Tells apart model-local functions of one name.
std::string OverloadOf(const onnx::NodeProto& node);
std::string OverloadOf(const onnx::FunctionProto& function);
// The values of the attributes that a call may leave out.
std::vector<onnx::AttributeProto> DefaultAttributesOf(const onnx::FunctionProto& function);

}  // namespace graphd::runtime::onnx_import
