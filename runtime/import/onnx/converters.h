#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "runtime/import/onnx/onnx_node.h"

namespace graphd::runtime::onnx_import {

// The converters know what each of their ops means in all of these versions. Before raising the
// newest, read what the new opset changed in them.
inline constexpr int kOldestOpset = 7;
inline constexpr int kNewestOpset = 29;
// Of a model that does not import the standard operator set.
inline constexpr int kNoOpset = 0;

enum Precision {
  kAsGiven,
  // If its operands are 16-bit floats, the converter sees float32 and its results are cast back.
  // A chain of such ops rounds once, at its end.
  kWidened,
};

// Spells one ONNX op in ours.
struct Converter {
  std::string_view op;
  std::function<Values(OnnxNode&)> convert;
  Precision precision = kAsGiven;
};

// Null for an op that we lack. Outside the standard domain, a name starts with its domain.
const Converter* FindConverter(std::string_view op);

// The families, each in its file under converters/.
std::vector<Converter> ActivationConverters();
std::vector<Converter> AttentionConverters();
std::vector<Converter> BitPackingConverters();
std::vector<Converter> ChannelNormalizationConverters();
std::vector<Converter> ControlConverters();
std::vector<Converter> ConvolutionConverters();
std::vector<Converter> ElementwiseConverters();
std::vector<Converter> GeneratorConverters();
std::vector<Converter> GridSampleConverters();
std::vector<Converter> IndexingConverters();
std::vector<Converter> LossConverters();
std::vector<Converter> NormalizationConverters();
std::vector<Converter> PaddingConverters();
std::vector<Converter> PoolingConverters();
std::vector<Converter> ProductConverters();
std::vector<Converter> QuantizationConverters();
std::vector<Converter> RecurrentConverters();
std::vector<Converter> ReductionConverters();
std::vector<Converter> RegionConverters();
std::vector<Converter> ResizingConverters();
std::vector<Converter> ScatterConverters();
std::vector<Converter> SequenceConverters();
std::vector<Converter> ShapeConverters();
std::vector<Converter> SignalConverters();
std::vector<Converter> SlicingConverters();
std::vector<Converter> StateSpaceConverters();

}  // namespace graphd::runtime::onnx_import
