// Convolutions, plain, transposed and quantised.

#include "runtime/import/onnx/converters.h"
#include "runtime/import/onnx/idioms.h"
#include "runtime/import/onnx/images.h"

namespace graphd::runtime::onnx_import {
namespace {

Value Convolve(OnnxNode& node, std::string_view op, Value x, Value filter, NamedAttrs attrs = {}) {
  node.Disregard("kernel_shape");  // It repeats the filter's.
  for (auto& attr : WindowAttributes(node)) attrs.push_back(std::move(attr));
  attrs.emplace_back("groups", node.Int("group", 1));
  return node.Op(op, {x, filter}, std::move(attrs));
}

Value WithBias(Value y, std::optional<Value> bias) {
  return bias ? y + AlongChannels(y.builder().Cast(*bias, y.dtype()), y) : y;
}

Values Conv(OnnxNode& node) {
  const Value y = Convolve(node, "Convolution", node.input(0), node.input(1));
  return {WithBias(y, node.optional_input(2))};
}

Values ConvTranspose(OnnxNode& node) {
  std::vector<int64_t> size = IntList(node, "output_shape");
  // Some writers give the batch and the channels too.
  if (size.size() > 2 && std::ssize(size) == RankOf(node.input(1))) {
    size.erase(size.begin(), size.begin() + 2);
  }
  const Value y =
      Convolve(node, "ConvolutionTranspose", node.input(0), node.input(1),
               {{"output_padding", IntList(node, "output_padding")}, {"output_size", size}});
  return {WithBias(y, node.optional_input(2))};
}

// Doubles hold every sum of products of bytes exactly. A filter may have a zero point for each
// position of its first axis.
Value Centered(Value quantized, std::optional<Value> zero_point) {
  Builder& builder = quantized.builder();
  const Value wide = builder.Cast(quantized, DType::kFloat64);
  if (!zero_point) return wide;
  const Value zero = builder.Cast(*zero_point, DType::kFloat64);
  return wide - ExpandDims(AlongChannels(zero, quantized), -1);
}

Values ConvInteger(OnnxNode& node) {
  const Value y = Convolve(node, "Convolution", Centered(node.input(0), node.optional_input(2)),
                           Centered(node.input(1), node.optional_input(3)));
  return {node.builder().Cast(y, DType::kInt32)};
}

Values QLinearConv(OnnxNode& node) {
  Builder& builder = node.builder();
  const Value sums = WithBias(Convolve(node, "Convolution", Centered(node.input(0), node.input(2)),
                                       Centered(node.input(3), node.input(5))),
                              node.optional_input(8));
  const Value scale = AlongChannels(node.input(1) * node.input(4) / node.input(6), sums);
  const Value zero_point = node.input(7);
  const Value steps = node.Op("Round", {builder.Cast(sums, scale.dtype()) * scale});
  // The cast saturates.
  return {builder.Cast(steps + builder.Cast(zero_point, steps.dtype()), zero_point.dtype())};
}

}  // namespace

std::vector<Converter> ConvolutionConverters() {
  return {
      {"Conv", Conv},
      {"ConvInteger", ConvInteger},
      {"ConvTranspose", ConvTranspose},
      {"QLinearConv", QLinearConv},
  };
}

}  // namespace graphd::runtime::onnx_import
