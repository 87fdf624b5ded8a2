#pragma once

#include <limits>

namespace graphd::kernels {

// A function of each element, beyond what bounds can express.
struct Activation {
  enum Kind {
    kNone,
    kSwish,      // x sigmoid(x)
    kHardSwish,  // x clamp(slope x + offset, 0, 1)
    kLeakyRelu,  // x, or slope x below zero
  };

  Kind kind = kNone;
  double slope = 0;
  double offset = 0;
};

// y = activation(clamp(y scale + shift + residual)), for a result before it leaves the cache.
template <class T>
struct Finish {
  const T* scale = nullptr;  // By channel; null together with `shift`.
  const T* shift = nullptr;
  const T* residual = nullptr;  // Laid out as y.
  T low = -std::numeric_limits<T>::infinity();
  T high = std::numeric_limits<T>::infinity();
  Activation activation = {};
};

// Changes nothing.
template <class T>
inline constexpr Finish<T> kUnfinished;

}  // namespace graphd::kernels
