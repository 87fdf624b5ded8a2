#pragma once

#include "runtime/import/onnx/onnx_node.h"

// What the converters of ops on [batch, channels, positions...] have in common.
namespace graphd::runtime::onnx_import {

// The strides, dilations and padding, as the attributes of our window ops.
NamedAttrs WindowAttributes(OnnxNode& node);

// A vector, shaped to broadcast along the channels of `image`.
Value AlongChannels(Value vector, Value image);

}  // namespace graphd::runtime::onnx_import
