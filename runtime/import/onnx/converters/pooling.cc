// Pooling over windows and over whole images, and its reverse.

#include <algorithm>

#include "runtime/import/onnx/converters.h"
#include "runtime/import/onnx/idioms.h"
#include "runtime/import/onnx/images.h"

namespace graphd::runtime::onnx_import {
namespace {

NamedAttrs PoolAttributes(OnnxNode& node) {
  NamedAttrs attrs = WindowAttributes(node);
  attrs.emplace_back("ksize", node.IntList("kernel_shape"));
  attrs.emplace_back("ceil_mode", node.Flag("ceil_mode"));
  return attrs;
}

Value Pool(OnnxNode& node, const char* reduction, Value x) {
  NamedAttrs attrs = PoolAttributes(node);
  attrs.emplace_back("reduction", std::string(reduction));
  return node.Op("Pool", {x}, std::move(attrs));
}

Value PoolAll(std::string_view op, Value x) { return ReduceAxes(op, x, Iota(2, RankOf(x))); }

template <class Sum>
Value Norm(OnnxNode& node, Sum sum) {
  const Value x = node.input(0);
  const auto p = static_cast<double>(node.Int("p", 2));
  if (p == 2) return node.Op("Sqrt", {sum(x * x)});
  const Value total = sum(node.Op("Pow", {node.Op("Abs", {x}), ScalarLike(x, p)}));
  return node.Op("Pow", {total, ScalarLike(x, 1 / p)});
}

Values AveragePool(OnnxNode& node) {
  const bool counts_padding = node.Flag("count_include_pad");
  // ONNX's reference then counts what a last window overhangs, and ONNX Runtime does not.
  Require(!counts_padding || !node.Flag("ceil_mode") || node.has_attribute("pads") ||
              node.has_attribute("auto_pad"),
          kUnsupported,
          "count_include_pad with ceil_mode is ambiguous without pads; give them, even as zeros");
  return {Pool(node, counts_padding ? "padded_mean" : "mean", node.input(0))};
}

Values LpPool(OnnxNode& node) {
  return {Norm(node, [&](Value x) { return Pool(node, "sum", x); })};
}

Values GlobalLpPool(OnnxNode& node) {
  return {Norm(node, [](Value x) { return PoolAll("Sum", x); })};
}

// Counts the same positions of an image with the first axis fastest.
Value ToColumnMajor(Value positions, Value image) {
  Builder& builder = image.builder();
  Value result = builder.Int(0);
  for (int axis = RankOf(image) - 1; axis >= 2; --axis) {
    const Value extent = DimOf(image, axis);
    result = result * extent + builder.Op("FloorMod", {positions, extent});
    positions = builder.Op("FloorDiv", {positions, extent});
  }
  return result;
}

// ONNX's indices run through the whole tensor.
Value IndicesOfMaxima(OnnxNode& node, Value x, bool column_major) {
  const Value positions = node.Op("ArgMaxPool", {x}, PoolAttributes(node));
  const Value plane =
      node.Op("Prod", {DimsOf(x, Iota(2, RankOf(positions))), node.builder().Int(0)});
  Value starts = node.Op("Reshape", {Positions(DimOf(x, 0) * DimOf(x, 1)), DimsOf(x, {0, 1})});
  while (RankOf(starts) < RankOf(positions)) starts = ExpandDims(starts, -1);
  return starts * plane + (column_major ? ToColumnMajor(positions, x) : positions);
}

Values MaxPool(OnnxNode& node) {
  const Value given = node.input(0);
  const bool bytes = given.dtype() == DType::kInt8 || given.dtype() == DType::kUInt8;
  const Value x = bytes ? node.builder().Cast(given, DType::kFloat32) : given;
  const bool column_major = node.Flag("storage_order");
  Values results = {node.builder().Cast(Pool(node, "max", x), given.dtype())};
  if (node.has_output(1)) results.push_back(IndicesOfMaxima(node, x, column_major));
  return results;
}

// That of the least input that MaxPool would make into `x`, which a convolution's rule works out.
Value UnpooledShape(OnnxNode& node, Value x) {
  Builder& builder = node.builder();
  std::vector<int64_t> taps = node.IntList("kernel_shape");
  taps.insert(taps.begin(), {1, 1});
  const Value no_images =
      node.Op("ConcatV2", {builder.Ints({0, 1}), DimsOf(x, Iota(2, RankOf(x))), builder.Int(0)});
  const Value spread = node.Op("ConvolutionTranspose",
                               {node.Op("BroadcastTo", {ZeroLike(x), no_images}),
                                node.Op("BroadcastTo", {ZeroLike(x), builder.Ints(taps)})},
                               WindowAttributes(node));
  return node.Op("ConcatV2",
                 {DimsOf(x, {0, 1}), DimsOf(spread, Iota(2, RankOf(x))), builder.Int(0)});
}

Values MaxUnpool(OnnxNode& node) {
  const Value x = node.input(0);
  const Value shape = node.optional_input(2).value_or(UnpooledShape(node, x));
  const Value size = node.Op("Prod", {shape, node.builder().Int(0)}, {{"keep_dims", true}});
  const Value zeros = node.Op("Fill", {size, ZeroLike(x)});
  const Value flat = node.Op("TensorScatterUpdate", {zeros, ExpandDims(node.input(1), -1), x});
  return {node.Op("Reshape", {flat, shape})};
}

}  // namespace

std::vector<Converter> PoolingConverters() {
  return {
      {"AveragePool", AveragePool},
      {"GlobalAveragePool", [](OnnxNode& node) { return Values{PoolAll("Mean", node.input(0))}; }},
      {"GlobalLpPool", GlobalLpPool, kWidened},
      {"GlobalMaxPool", [](OnnxNode& node) { return Values{PoolAll("Max", node.input(0))}; }},
      {"LpPool", LpPool, kWidened},
      {"MaxPool", MaxPool},
      {"MaxUnpool", MaxUnpool},
  };
}

}  // namespace graphd::runtime::onnx_import
