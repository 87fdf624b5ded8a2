#include "runtime/import/onnx/quantized.h"

#include "runtime/import/onnx/idioms.h"
#include "runtime/import/onnx/images.h"
#include "runtime/kernels/rounding.h"

namespace graphd::runtime::onnx_import {
namespace {

constexpr TypeSet kBytes{DType::kUInt8, DType::kInt8};
// A float holds every sum of this many products of bytes exactly.
constexpr int64_t kMostTermsInFloat = (1 << 24) / (255 * 255);

bool HasOneZeroPoint(const Integers& x) { return !x.zero || x.zero->shape().num_elements() == 1; }

// The same numbers as `dtype`, with an int32 zero point. Moving both by 128 changes no difference.
Integers As(DType dtype, const Integers& x) {
  Builder& builder = x.values.builder();
  Value zero = builder.Cast(x.zero.value_or(ZeroLike(x.values)), DType::kInt32);
  if (HasOneZeroPoint(x)) zero = AsScalar(zero);
  if (x.values.dtype() == dtype) return {x.values, zero};
  const double shift = dtype == DType::kUInt8 ? 128 : -128;
  const Value flipped = Apply("BitwiseXor", {x.values, ScalarLike(x.values, -shift)});
  return {builder.Cast(flipped, dtype), zero + shift};
}

bool IsKnownZero(Value zero) {
  const Tensor* known = zero.constant();
  return known != nullptr && std::all_of(known->data(), known->data() + known->bytes(),
                                         [](std::byte byte) { return byte == std::byte{0}; });
}

// Whether `As` gives weights a zero point of 0. They nearly always have it, which saves a term.
bool IsSymmetric(const Integers& weights) {
  if (weights.values.dtype() == DType::kInt8) return !weights.zero || IsKnownZero(*weights.zero);
  return weights.zero && IsKnownZero(*As(DType::kInt8, weights).zero);
}

Value SumAlong(Value x, const std::vector<int64_t>& axes) {
  return ReduceAxes("Sum", x.builder().Cast(x, DType::kInt32), axes);
}

// Weights are summed by a product with these. That reads them in their packed form, and makes no
// wide copy.
Value Ones(Value shape) {
  return Apply("Fill", {shape, shape.builder().Constant(Tensor::Scalar<uint8_t>(1))});
}

Value CountOf(Value x, const std::vector<int64_t>& axes) {
  return x.builder().Cast(ReduceAxes("Prod", DimsOf(x, axes), {0}), DType::kInt32);
}

}  // namespace

Value Integers::Centered(DType dtype) const {
  const Value wide = values.builder().Cast(values, dtype);
  return zero ? wide - CastLike(*zero, wide) : wide;
}

// (a - p) (b - q) = a b - p sum(b - q) - q sum(a).
Value IntegerProduct(const Integers& a, const Integers& b) {
  if (!kBytes.contains(a.values.dtype()) || !kBytes.contains(b.values.dtype()) ||
      a.values.shape().rank() < 2 || b.values.shape().rank() != 2) {
    return MatrixProduct(a.Centered(DType::kInt32), b.Centered(DType::kInt32));
  }
  const Integers left = As(DType::kUInt8, a);
  const Integers right = As(DType::kInt8, b);
  const Value ones = Ones(Concat({a.values.builder().Ints({1}), DimsOf(right.values, {0})}, 0));
  const Value totals =
      Apply("ByteMatMul", {ones, right.values}) - *right.zero * CountOf(right.values, {0});
  const Value sums = Apply("ByteMatMul", {left.values, right.values}) - *left.zero * totals;
  return IsSymmetric(b) ? sums : sums - *right.zero * SumAlong(left.values, {-1});
}

Value IntegerConvolution(const Integers& image, const Integers& filter, int64_t groups,
                         NamedAttrs window) {
  Builder& builder = image.values.builder();
  const int rank = RankOf(filter.values);
  Require(rank >= 3, kBadFile, "a filter must have 3 or more axes, got shape {}",
          filter.values.shape());
  const auto by_filter = [&](Integers x) {
    if (x.zero) x.zero = HasOneZeroPoint(x) ? AsScalar(*x.zero) : AlongAxis(*x.zero, 0, rank);
    return x;
  };
  if (groups != 1 || !kBytes.contains(image.values.dtype()) ||
      !kBytes.contains(filter.values.dtype())) {
    const Shape& shape = filter.values.shape();
    const bool few =
        shape.is_known() && kernels::DivideUp(shape.num_elements(), kMostTermsInFloat) <= shape[0];
    const DType real = few ? DType::kFloat32 : DType::kFloat64;
    window.emplace_back("groups", groups);
    return builder.Cast(
        Apply("Convolution", {image.Centered(real), by_filter(filter).Centered(real)}, window),
        DType::kInt32);
  }
  const Integers left = As(DType::kUInt8, image);
  const Integers right = As(DType::kInt8, filter);
  const auto convolve = [&](Value weights) {
    return Apply("ByteConvolution", {left.values, weights, CastLike(*left.zero, left.values)},
                 window);
  };
  const Value one_filter = Concat({builder.Ints({1}), DimsOf(right.values, Iota(1, rank))}, 0);
  const Value plain_totals =
      Apply("ByteConvolution", {Ones(one_filter), right.values, ZeroLike(left.values)});
  const Value totals = plain_totals - AlongChannels(*right.zero, plain_totals) *
                                          CountOf(right.values, Iota(1, rank));
  const Value sums = convolve(right.values) - *left.zero * Squeeze(totals, {0});
  if (IsSymmetric(filter)) return sums;
  const Value ones = builder.Cast(Ones(one_filter), DType::kInt8);
  return sums - AlongChannels(*right.zero, sums) * convolve(ones);
}

bool Dequantized::VariesAtMostAlong(std::optional<int> axis) const {
  const Shape& shape = scale.shape();
  if (shape == Shape()) return HasOneZeroPoint(integers);
  const int own_axis = axis.value_or(-1) - (integers.values.shape().rank() - shape.rank());
  return axis && own_axis == 0 && shape.is_known() && shape.num_elements() == shape[0];
}

Dequantized Dequantized::Flattened() const {
  const auto flat = [](Value x) { return Apply("Reshape", {x, x.builder().Ints({-1})}); };
  return {{integers.values, integers.zero ? std::optional(flat(*integers.zero)) : std::nullopt},
          flat(scale)};
}

}  // namespace graphd::runtime::onnx_import
