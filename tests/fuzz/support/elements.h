#pragma once

#include <google/protobuf/message.h>

#include <optional>
#include <string>

#include "runtime/core/dtype.h"
#include "tests/fuzz/support/odd_values.h"

// The tensors of graphd, ONNX and TensorFlow, wherever they lie in a message.
namespace graphd::fuzz {

// Repeats or cuts the elements of each tensor to fit its shape, unless that is large.
void FitTensors(google::protobuf::Message& root);

// Gives one element, or all, an odd value. False if this is no tensor of numbers in bytes.
bool ChangeElements(google::protobuf::Message& tensor, Dice& dice);
// In a tensor of int32 or int64, which may be a shape.
void ReplaceElements(google::protobuf::Message& tensor, int64_t from, int64_t to);

}  // namespace graphd::fuzz
