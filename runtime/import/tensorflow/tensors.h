#pragma once

#include <string>
#include <vector>

#include "runtime/checkpoint/types.h"
#include "runtime/core/tensor.h"
#include "runtime/kernels/workspace.h"
#include "tensorflow/graph.pb.h"

// TensorFlow's types, shapes and tensors, to and from ours.
namespace graphd::runtime::tf_import {

using checkpoint::DecodeShape;
using checkpoint::DecodeType;
using checkpoint::EncodeShape;
using checkpoint::EncodeType;

// Complex numbers can be fed, passed on and fetched. They travel as floats, with a last axis of 2.
bool IsComplex(tensorflow::DataType type);
DType CarrierType(tensorflow::DataType type);
// Turns the encoding of such floats into that of the complex numbers.
void MakeComplex(tensorflow::TensorProto& message);

Tensor DecodeTensor(const tensorflow::TensorProto& message, const kernels::Workspace& workspace);
// Of a dense tensor.
void EncodeTensor(const Tensor& tensor, tensorflow::TensorProto& message);

// The `count` strings of a `tensor_content`.
std::vector<std::string_view> SplitStrings(std::string_view content, int64_t count);

}  // namespace graphd::runtime::tf_import
