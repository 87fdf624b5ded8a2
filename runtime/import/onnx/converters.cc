#include "runtime/import/onnx/converters.h"

#include <map>

namespace graphd::runtime::onnx_import {
namespace {

std::map<std::string_view, Converter> AllConverters() {
  std::map<std::string_view, Converter> converters;
  for (const auto family : {ActivationConverters,  AttentionConverters,
                            BitPackingConverters,  ChannelNormalizationConverters,
                            ControlConverters,     ConvolutionConverters,
                            ElementwiseConverters, GeneratorConverters,
                            GridSampleConverters,  IndexingConverters,
                            LossConverters,        NormalizationConverters,
                            PaddingConverters,     PoolingConverters,
                            ProductConverters,     QuantizationConverters,
                            RecurrentConverters,   ReductionConverters,
                            RegionConverters,      ResizingConverters,
                            ScatterConverters,     SequenceConverters,
                            ShapeConverters,       SignalConverters,
                            SlicingConverters,     StateSpaceConverters}) {
    for (const Converter& converter : family()) converters.emplace(converter.op, converter);
  }
  return converters;
}

}  // namespace

const Converter* FindConverter(std::string_view op) {
  static const std::map<std::string_view, Converter> kConverters = AllConverters();
  const auto converter = kConverters.find(op);
  return converter == kConverters.end() ? nullptr : &converter->second;
}

}  // namespace graphd::runtime::onnx_import
