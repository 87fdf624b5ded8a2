#pragma once

// Converts one element between any two of the number types and bool. There are no branches, so
// that loops over these become vector code.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "runtime/core/dtype.h"

namespace graphd::kernels {
namespace detail {

inline constexpr uint32_t kFloatSign = 0x8000'0000;
inline constexpr uint32_t kFloatInfinity = 0x7F80'0000;
// What turns the exponent field of a float16 into that of a float.
inline constexpr uint32_t kFloat16Rebias = (127 - 15) << 23;

inline uint32_t BitsOf(float value) { return std::bit_cast<uint32_t>(value); }

// Drops the lowest bits, rounding to the nearest and from a half to the even.
inline uint32_t ShiftRounding(uint32_t bits, int dropped) {
  return (bits + (1U << (dropped - 1)) - 1 + ((bits >> dropped) & 1)) >> dropped;
}

inline float ToFloat(BFloat16 value) { return std::bit_cast<float>(uint32_t{value.bits} << 16); }

inline float ToFloat(Float16 value) {
  const int32_t magnitude = value.bits & 0x7FFF;
  const uint32_t normal = (magnitude << 13) + (magnitude >= 0x7C00 ? 2 : 1) * kFloat16Rebias;
  const uint32_t denormal = BitsOf(static_cast<float>(magnitude) * 0x1p-24F);
  const uint32_t sign = (uint32_t{value.bits} << 16) & kFloatSign;
  return std::bit_cast<float>(sign | (magnitude < 0x400 ? denormal : normal));
}

inline uint16_t ToBFloat16Bits(float value) {
  const uint32_t bits = BitsOf(value);
  return (bits & ~kFloatSign) > kFloatInfinity ? bits >> 16 | 0x40 : ShiftRounding(bits, 16);
}

inline uint16_t ToFloat16Bits(float value) {
  const uint32_t magnitude = BitsOf(value) & ~kFloatSign;
  const uint32_t normal = std::min(ShiftRounding(magnitude - kFloat16Rebias, 13), 0x7C00U);
  // Floats beside a half are as far apart as float16's denormals, so the addition rounds.
  const uint32_t denormal = BitsOf(std::abs(value) + 0.5F) - BitsOf(0.5F);
  const uint32_t number = magnitude < BitsOf(0x1p-14F) ? denormal : normal;
  return (BitsOf(value) & kFloatSign) >> 16 | (magnitude > kFloatInfinity ? 0x7E00 : number);
}

// A float that rounds to 16 bits as `value` itself would. An inexact result is made odd, so that
// the second rounding cannot take it for a tie.
template <class From>
float ToOddFloat(From value) {
  if constexpr (std::is_same_v<From, float> || sizeof(From) <= 2) {
    return value;
  } else if constexpr (std::is_integral_v<From>) {
    const bool fits_double = std::abs(static_cast<double>(value)) < 0x1p53;
    const From odd = (value & 0xFFF) == 0 ? value : (value & ~From{0xFFF}) | 0x800;
    return ToOddFloat(static_cast<double>(fits_double ? value : odd));
  } else {
    const auto nearest = static_cast<float>(value);
    const uint32_t truncated = BitsOf(nearest) - (std::abs(nearest) > std::abs(value) ? 1 : 0);
    return std::bit_cast<float>(truncated | (nearest != value ? 1 : 0));
  }
}

template <class To, class From>
To TruncateSaturating(From value) {
  using Limits = std::numeric_limits<To>;
  constexpr From kPastMax = 2 * static_cast<From>(uint64_t{1} << (Limits::digits - 1));
  constexpr auto kMin = static_cast<From>(Limits::min());
  const bool fits = (value > kMin) & (value < kPastMax);
  const auto inside = static_cast<To>(fits ? value : 0);
  return inside | (value >= kPastMax ? Limits::max() : 0) | (value <= kMin ? Limits::min() : 0);
}

}  // namespace detail

// Rounds to the nearest float, and from a half to the even one. To an integer, a float is cut
// toward zero and held within range, NaN gives 0, and another integer wraps.
template <class To, class From>
To Convert(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (std::is_class_v<From>) {
    return Convert<To>(detail::ToFloat(value));
  } else if constexpr (std::is_same_v<To, Float16>) {
    return {detail::ToFloat16Bits(detail::ToOddFloat(value))};
  } else if constexpr (std::is_same_v<To, BFloat16>) {
    return {detail::ToBFloat16Bits(detail::ToOddFloat(value))};
  } else if constexpr (std::is_same_v<To, bool>) {
    return value != 0;
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    return detail::TruncateSaturating<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

// Dispatch over every type that Convert takes.
template <class Visitor>
void DispatchConvertible(DType dtype, Visitor&& visit) {
  if (dtype == DType::kFloat16 || dtype == DType::kBFloat16) {
    Dispatch<Float16, BFloat16>(dtype, visit);
  } else {
    DispatchArithmetic(dtype, visit);
  }
}

}  // namespace graphd::kernels
