#pragma once

#include <cstdint>

namespace graphd::kernels {

constexpr int64_t DivideUp(int64_t count, int64_t step) { return (count + step - 1) / step; }
constexpr int64_t RoundUp(int64_t count, int64_t step) { return DivideUp(count, step) * step; }

}  // namespace graphd::kernels
