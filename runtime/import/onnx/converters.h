#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "runtime/import/onnx/onnx_node.h"

namespace graphd::runtime::onnx_import {

// The converters know what each of their ops means in all of these versions. Before raising the
// newest, read what the new opset changed in them.
inline constexpr int kOldestOpset = 11;
inline constexpr int kNewestOpset = 29;
// Of a model that does not import the standard operator set.
inline constexpr int kNoOpset = 0;

// Spells one ONNX op in ours.
struct Converter {
  std::string_view op;
  std::function<Values(OnnxNode&)> convert;
};

// Null for an op that we lack.
const Converter* FindConverter(std::string_view op);

// The families, each in its file under converters/.
std::vector<Converter> ActivationConverters();
std::vector<Converter> ChannelNormalizationConverters();
std::vector<Converter> ControlConverters();
std::vector<Converter> ConvolutionConverters();
std::vector<Converter> EinsumConverters();
std::vector<Converter> ElementwiseConverters();
std::vector<Converter> GeneratorConverters();
std::vector<Converter> IndexingConverters();
std::vector<Converter> NormalizationConverters();
std::vector<Converter> PoolingConverters();
std::vector<Converter> ProductConverters();
std::vector<Converter> ReductionConverters();
std::vector<Converter> ShapeConverters();
std::vector<Converter> SlicingConverters();

}  // namespace graphd::runtime::onnx_import
