#pragma once

#include <type_traits>

// Arithmetic in which integers wrap instead of overflowing.
namespace graphd::kernels {

template <class T>
T WrappingSum(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<std::make_unsigned_t<T>>(a) + b);
  } else {
    return a + b;
  }
}

template <class T>
T WrappingProduct(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<std::make_unsigned_t<T>>(a) * b);
  } else {
    return a * b;
  }
}

}  // namespace graphd::kernels
