#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>

#include "runtime/graph/builder.h"
#include "runtime/import/model.h"

namespace onnx {
class SparseTensorProto;
class TensorProto;
}  // namespace onnx

namespace graphd::runtime::onnx_import {

struct ModelFile;

// Takes a TensorProto.DataType. Fails with kUnsupported on a type that graphd lacks.
DType ElementType(int64_t onnx_type);

// The tensors of a model, each in a buffer of its own.
class Tensors {
 public:
  // Holds one external file at a time, and leaves nothing of the files to be read.
  Tensors(std::span<const onnx::TensorProto* const> protos, const ModelFile& model,
          const Tensor& model_file, const FileSource& external_files,
          const kernels::Workspace& workspace);

  Value Constant(const onnx::TensorProto& proto, Builder& builder) const;
  Value Constant(const onnx::SparseTensorProto& proto, Builder& builder) const;

 private:
  absl::flat_hash_map<const onnx::TensorProto*, Tensor> tensors_;
};

}  // namespace graphd::runtime::onnx_import
