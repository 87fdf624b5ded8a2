#pragma once

#include "runtime/core/dtype.h"
#include "runtime/core/shape.h"
#include "tensorflow/graph.pb.h"

// TensorFlow's types and shapes, to and from ours.
namespace graphd::runtime::checkpoint {

// Fails with kUnsupported on a type that we lack. A variant is a resource.
DType DecodeType(tensorflow::DataType type);
tensorflow::DataType EncodeType(DType dtype);

Shape DecodeShape(const tensorflow::TensorShapeProto& shape);
void EncodeShape(const Shape& shape, tensorflow::TensorShapeProto& message);

}  // namespace graphd::runtime::checkpoint
