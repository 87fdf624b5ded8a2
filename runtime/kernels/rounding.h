#pragma once

#include <cstdint>

namespace graphd::kernels {

constexpr int64_t DivideUp(int64_t count, int64_t step) { return (count + step - 1) / step; }
constexpr int64_t RoundUp(int64_t count, int64_t step) { return DivideUp(count, step) * step; }
// A step of at most `limit` that leaves no sliver at the end.
constexpr int64_t EvenStep(int64_t count, int64_t limit) {
  return count <= limit ? count : DivideUp(count, DivideUp(count, limit));
}

}  // namespace graphd::kernels
