// Pack and Unpack, which keep small codes in the bits of words. Both are changes of radix.

#include <bit>

#include "runtime/import/onnx/converters.h"
#include "runtime/import/onnx/idioms.h"
#include "runtime/import/onnx/tensors.h"

namespace graphd::runtime::onnx_import {
namespace {

// Digits in groups, each of which spells a number, least significant first.
struct Grouping {
  int64_t radix;
  int64_t size;

  // Takes int64 [..., digits], and fills the last group with zeros.
  Value Join(Value digits) const {
    const Value width = digits.builder().Int(size);
    const Value groups = Apply("Div", {DimOf(digits, -1) + width - 1, width});
    const Value whole = PadAxisTo(digits, -1, groups * width, ZeroLike(digits));
    const Value shape =
        Concat({DimsOf(digits, Iota(0, RankOf(digits) - 1)), Apply("Pack", {groups, width})}, 0);
    return Apply("Sum",
                 {Apply("Reshape", {whole, shape}) * Powers(digits), digits.builder().Int(-1)});
  }

  Value Split(Value numbers) const {
    const Value shifted = Apply("Div", {ExpandDims(numbers, -1), Powers(numbers)});
    std::vector<int64_t> ends = Iota(1, RankOf(numbers));
    ends.push_back(RankOf(shifted));
    return MergeAxes(Apply("Mod", {shifted, numbers.builder().Int(radix)}), ends);
  }

  Value Powers(Value like) const {
    return Apply("Pow", {like.builder().Int(radix), Positions(like.builder().Int(size))});
  }
};

Grouping CodesOf(OnnxNode& node) {
  if (!node.has_attribute("bits")) return {node.Int("radix"), node.Int("group_size")};
  const int64_t bits = node.Int("bits");
  Require(bits >= 1 && bits <= 8, kBadFile, "bits must be in [1, 8], got {}", bits);
  return {int64_t{1} << bits, 1};
}

// The bits of one group of codes.
Grouping BitsOf(Grouping codes) {
  Require(codes.radix >= 2 && codes.radix <= 256 && codes.size >= 1, kBadFile,
          "there are no groups of {} codes of radix {}", codes.size, codes.radix);
  int64_t values = 1;
  for (int64_t i = 0; i < codes.size; ++i) {
    Require(!__builtin_mul_overflow(values, codes.radix, &values), kBadFile,
            "{} codes of radix {} exceed 63 bits", codes.size, codes.radix);
  }
  return {2, static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(values - 1)))};
}

Grouping BitsOf(DType word) {
  Require(word == DType::kUInt8 || word == DType::kUInt32, kBadFile,
          "words must be uint8 or uint32, got {}", word);
  return {2, static_cast<int64_t>(8 * SizeOf(word))};
}

Values Pack(OnnxNode& node) {
  const int64_t axis = node.Int("axis", -1);
  const DType word = ElementType(node.Int("output_type", 2));
  const Grouping codes = CodesOf(node);
  const Grouping bits = BitsOf(codes);
  const Value x = node.builder().Cast(SwapWithLastAxis(node.input(0), axis), DType::kInt64);
  const Value words = BitsOf(word).Join(bits.Split(codes.Join(x)));
  return {SwapWithLastAxis(node.builder().Cast(words, word), axis)};
}

Values Unpack(OnnxNode& node) {
  const int64_t axis = node.Int("axis", -1);
  const Grouping codes = CodesOf(node);
  const Grouping bits = BitsOf(codes);
  const Value words = SwapWithLastAxis(node.input(0), axis);
  const Value stream = BitsOf(words.dtype()).Split(node.builder().Cast(words, DType::kInt64));
  const Value x = Take(codes.Split(bits.Join(stream)), Positions(AsScalar(node.input(1))), -1);
  return {SwapWithLastAxis(node.builder().Cast(x, DType::kUInt8), axis)};
}

}  // namespace

std::vector<Converter> BitPackingConverters() {
  return {
      {"Pack", Pack},
      {"Unpack", Unpack},
  };
}

}  // namespace graphd::runtime::onnx_import
