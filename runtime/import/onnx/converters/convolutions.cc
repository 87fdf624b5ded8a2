// Convolutions, plain, transposed and quantised.

#include "runtime/import/onnx/converters.h"
#include "runtime/import/onnx/idioms.h"
#include "runtime/import/onnx/images.h"
#include "runtime/import/onnx/scope.h"

namespace graphd::runtime::onnx_import {
namespace {

NamedAttrs FilterAttributes(OnnxNode& node) {
  node.Disregard("kernel_shape");  // It repeats the filter's.
  return WindowAttributes(node);
}

Value Convolve(OnnxNode& node, std::string_view op, Value x, Value filter, NamedAttrs attrs = {}) {
  for (auto& attr : FilterAttributes(node)) attrs.push_back(std::move(attr));
  attrs.emplace_back("groups", node.Int("group", 1));
  return node.Op(op, {x, filter}, std::move(attrs));
}

Value ConvolveIntegers(OnnxNode& node, const Integers& image, const Integers& filter) {
  return IntegerConvolution(image, filter, node.Int("group", 1), FilterAttributes(node));
}

// The convolution of two dequantised operands, if their scales can be applied after it.
std::optional<Value> QuantizedConvolution(OnnxNode& node) {
  const Dequantized* image = node.scope().FindDequantized(node.input(0));
  const Dequantized* filter = node.scope().FindDequantized(node.input(1));
  if (image == nullptr || filter == nullptr || node.Int("group", 1) != 1 ||
      !image->VariesAtMostAlong({}) || !filter->VariesAtMostAlong(0)) {
    return std::nullopt;
  }
  const Dequantized by_filter = filter->Flattened();
  const Value sums = ConvolveIntegers(node, image->integers, by_filter.integers);
  return CastLike(sums, image->scale) * AlongChannels(image->scale * by_filter.scale, sums);
}

Value WithBias(Value y, std::optional<Value> bias) {
  return bias ? y + AlongChannels(y.builder().Cast(*bias, y.dtype()), y) : y;
}

Values Conv(OnnxNode& node) {
  const std::optional<Value> quantized = QuantizedConvolution(node);
  const Value y =
      quantized ? *quantized : Convolve(node, "Convolution", node.input(0), node.input(1));
  return {WithBias(y, node.optional_input(2))};
}

Values ConvTranspose(OnnxNode& node) {
  std::vector<int64_t> size = node.IntList("output_shape");
  // Some writers give the batch and the channels too.
  if (size.size() > 2 && std::ssize(size) == RankOf(node.input(1))) {
    size.erase(size.begin(), size.begin() + 2);
  }
  const Value y =
      Convolve(node, "ConvolutionTranspose", node.input(0), node.input(1),
               {{"output_padding", node.IntList("output_padding")}, {"output_size", size}});
  return {WithBias(y, node.optional_input(2))};
}

Values ConvInteger(OnnxNode& node) {
  return {ConvolveIntegers(node, {node.input(0), node.optional_input(2)},
                           {node.input(1), node.optional_input(3)})};
}

Values QLinearConv(OnnxNode& node) {
  Builder& builder = node.builder();
  const Value sums = WithBias(
      ConvolveIntegers(node, {node.input(0), node.input(2)}, {node.input(3), node.input(5)}),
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
