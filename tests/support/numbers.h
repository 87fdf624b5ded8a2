#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <random>
#include <type_traits>
#include <vector>

#include "runtime/core/tensor.h"

// Awkward numbers for the tests of arithmetic, and ways to compare results.
namespace graphd::testing {

template <class T>
std::vector<T> SpecialValues() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values = {0, 1, 2, 3, Limits::max(), Limits::min()};
  if constexpr (std::is_floating_point_v<T>) {
    values.insert(values.end(), {0.5, 1.5, 2.5, std::nextafter(T{0.5}, T{0}), Limits::epsilon(),
                                 Limits::denorm_min(), Limits::infinity(), Limits::quiet_NaN()});
    for (const T value : std::vector(values)) values.push_back(-value);
  } else {
    values.insert(values.end(), {static_cast<T>(-1), static_cast<T>(-2), static_cast<T>(-7)});
  }
  return values;
}

// Random bits, so every exponent of a float is as likely as any other.
template <class T>
std::vector<T> AnyValues(int64_t count, std::mt19937_64& random) {
  std::vector<T> values(count);
  for (T& value : values) {
    const uint64_t bits = random();
    std::memcpy(&value, &bits, sizeof(T));
  }
  return values;
}

template <class T>
std::vector<T> ValuesBetween(double low, double high, int64_t count, std::mt19937_64& random) {
  std::uniform_real_distribution<double> distribution(low, high);
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(distribution(random));
  return values;
}

template <class T>
void Append(std::vector<T>& values, const std::vector<T>& more) {
  values.insert(values.end(), more.begin(), more.end());
}

template <class T>
Tensor VectorOf(const std::vector<T>& values) {
  return Tensor::Of({std::ssize(values)}, values);
}

template <class T>
std::vector<T> ElementsOf(const Tensor& tensor) {
  return {tensor.values<T>().begin(), tensor.values<T>().end()};
}

// Equal with the same sign, or both NaN.
template <class T>
bool SameValue(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
  }
  return a == b;
}

// The error in units of the last place. Infinite if NaN, an infinity or a sign is wrong.
template <class T>
double UlpError(T actual, long double exact) {
  using Limits = std::numeric_limits<T>;
  const auto rounded = static_cast<T>(exact);
  if (SameValue(actual, rounded)) return 0;
  if (!std::isfinite(actual) || !std::isfinite(rounded) ||
      std::signbit(actual) != std::signbit(rounded)) {
    return INFINITY;
  }
  const int exponent = std::ilogb(std::max(std::abs(rounded), Limits::min()));
  return static_cast<double>(std::ldexp(std::abs(actual - exact), Limits::digits - 1 - exponent));
}

}  // namespace graphd::testing
