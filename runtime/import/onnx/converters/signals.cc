// Windows, Fourier transforms and mel filters. A complex number is a last axis of size 2.

#include <numbers>

#include "runtime/import/onnx/converters.h"
#include "runtime/import/onnx/idioms.h"
#include "runtime/import/onnx/tensors.h"

namespace graphd::runtime::onnx_import {
namespace {

Value Real(Value x) { return x.builder().Cast(x, DType::kFloat64); }
Value Count(Value x) { return x.builder().Cast(AsScalar(x), DType::kInt64); }

Values AsOutputType(OnnxNode& node, Value x) {
  return {node.builder().Cast(x, ElementType(node.Int("output_datatype", 1)))};
}

// Takes the weights of cos(0), cos(t), cos(2t) and so on.
Values CosineWindow(OnnxNode& node, std::initializer_list<double> weights) {
  const Value size = Count(node.input(0));
  const Value period = Real(node.Flag("periodic", true) ? size : size - 1);
  const Value angles = Real(Positions(size)) * (2 * std::numbers::pi) / period;
  Value window = ZeroLike(angles);
  for (double harmonic = 0; const double weight : weights) {
    window = window + node.Op("Cos", {angles * harmonic++}) * weight;
  }
  return AsOutputType(node, window);
}

Values BlackmanWindow(OnnxNode& node) { return CosineWindow(node, {0.42, -0.5, 0.08}); }
Values HannWindow(OnnxNode& node) { return CosineWindow(node, {0.5, -0.5}); }
Values HammingWindow(OnnxNode& node) {
  if (node.opset() < 29) return CosineWindow(node, {25.0 / 46, -21.0 / 46});
  return CosineWindow(node, {node.Float("alpha", 0.54F), -node.Float("beta", 0.46F)});
}

// Cuts or pads with zeros, to [..., length, 2].
Value AsComplex(Value x, Value length) {
  x = PadAxisTo(SliceAxis(x, -2, ZeroLike(length), length), -2, length, ZeroLike(x));
  return PadAxisTo(x, -1, ScalarLike(length, 2), ZeroLike(x));
}

Value HalfAndOne(Value length) { return Apply("Div", {length, ScalarLike(length, 2)}) + 1; }

// A real signal's spectrum holds each frequency twice, but for the first and the middle one.
Value RealInverse(Value half_spectrum, Value length) {
  const Value zero = ZeroLike(length);
  const Value frequencies = ExpandDims(Positions(length), 1);
  const Value copies = CastLike(Apply("Less", {frequencies * 2, length}), half_spectrum) +
                       CastLike(Apply("Greater", {frequencies, zero}), half_spectrum);
  const Value spectrum = AsComplex(SliceAxis(half_spectrum, -2, zero, HalfAndOne(length)), length);
  const Value signal = Apply("Fourier", {spectrum * copies}, {{"inverse", true}});
  return SliceAxis(signal, -1, zero, zero + 1);
}

Value Forward(Value x, Value length, bool one_sided) {
  const Value result = Apply("Fourier", {AsComplex(x, length)});
  return one_sided ? SliceAxis(result, -2, ZeroLike(length), HalfAndOne(length)) : result;
}

Values Dft(OnnxNode& node) {
  const bool inverse = node.Flag("inverse");
  const bool one_sided = node.Flag("onesided");
  Require(one_sided || !inverse, kUnsupported, "the inverse is supported only with onesided");
  const Value fallback = node.builder().Int(node.opset() < 20 ? 1 : -2);
  const Value axis = Count(node.InputSince(20, 2, "axis").value_or(fallback));
  // A swap, which undoes itself, of an axis that may be known only at run time.
  const int rank = RankOf(node.input(0));
  const Value pair =
      Apply("Pack", {WrapNegative(axis, ScalarLike(axis, rank)), ScalarLike(axis, rank - 2)});
  const Value swap = Overwrite(node.builder().Ints(Iota(0, rank)), pair,
                               node.Op("ReverseV2", {pair, node.builder().Ints({0})}));
  const Value x = node.Op("Transpose", {node.input(0), swap});
  const Value whole = inverse ? (DimOf(x, -2) - 1) * 2 : DimOf(x, -2);
  const Value length = Count(node.optional_input(1).value_or(whole));
  const Value y = inverse ? RealInverse(x, length) : Forward(x, length, one_sided);
  return {node.Op("Transpose", {y, swap})};
}

Values Stft(OnnxNode& node) {
  // PyTorch leaves out the last axis of a real signal.
  const Value signal = RankOf(node.input(0)) == 2 ? ExpandDims(node.input(0), 2) : node.input(0);
  const std::optional<Value> window = node.optional_input(2);
  const Value length =
      Count(node.optional_input(3).value_or(window ? DimOf(*window, 0) : DimOf(signal, 1)));
  const Value starts =
      node.Op("Range", {ZeroLike(length), DimOf(signal, 1) - length + 1, Count(node.input(1))});
  Value frames = Take(signal, ExpandDims(starts, 1) + Positions(length), 1);
  if (window) frames = frames * ExpandDims(*window, 1);
  return {Forward(frames, length, node.Flag("onesided", true))};
}

// Triangles whose corners are evenly spaced in log(1 + hertz / 700), and rounded down to bins.
Values MelWeightMatrix(OnnxNode& node) {
  constexpr double kCornerHertz = 700;
  const Value bands = Count(node.input(0));
  const Value length = Count(node.input(1));
  const Value low = node.Op("Log1p", {Real(node.input(3)) / kCornerHertz});
  const Value step =
      (node.Op("Log1p", {Real(node.input(4)) / kCornerHertz}) - low) / Real(bands + 2);
  const auto corner = [&](int offset) {
    const Value hertz =
        node.Op("Expm1", {Real(Positions(bands) + offset) * step + low}) * kCornerHertz;
    return node.Op("FloorDiv", {hertz * Real(length + 1), Real(node.input(2))});
  };
  const Value bins = ExpandDims(Real(Positions(HalfAndOne(length))), 1);
  const Value peak = corner(1);
  const Value foot = Select(node.Op("Less", {bins, peak}), corner(0), corner(2));
  const Value width = node.Op("Maximum", {node.Op("Abs", {foot - peak}), ScalarLike(peak, 1)});
  return AsOutputType(node, node.Op("Relu", {1 - node.Op("Abs", {bins - peak}) / width}));
}

}  // namespace

std::vector<Converter> SignalConverters() {
  return {
      {"BlackmanWindow", BlackmanWindow},   {"DFT", Dft, kWidened},
      {"HammingWindow", HammingWindow},     {"HannWindow", HannWindow},
      {"MelWeightMatrix", MelWeightMatrix}, {"STFT", Stft, kWidened},
  };
}

}  // namespace graphd::runtime::onnx_import
