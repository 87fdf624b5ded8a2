#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace graphd::kernels {

// About how long moving this much takes, for deciding on threads.
constexpr double CopyNanoseconds(int64_t bytes) { return 0.03 * static_cast<double>(bytes); }

// For sizes from kHalf to twice that.
template <int kHalf>
void CopyBothEnds(const std::byte* from, std::byte* to, int64_t bytes) {
  std::memcpy(to, from, kHalf);
  std::memcpy(to + bytes - kHalf, from + bytes - kHalf, kHalf);
}

// memcpy, without the cost of a call where that would outweigh the copy.
[[gnu::always_inline]] inline void CopyBytes(const std::byte* from, std::byte* to, int64_t bytes) {
  if (bytes > 64) {
    std::memcpy(to, from, bytes);
  } else if (bytes > 32) {
    CopyBothEnds<32>(from, to, bytes);
  } else if (bytes >= 16) {
    CopyBothEnds<16>(from, to, bytes);
  } else if (bytes >= 8) {
    CopyBothEnds<8>(from, to, bytes);
  } else if (bytes >= 4) {
    CopyBothEnds<4>(from, to, bytes);
  } else if (bytes >= 2) {
    CopyBothEnds<2>(from, to, bytes);
  } else if (bytes == 1) {
    *to = *from;
  }
}

// Calls `visit(bytes)`, with a compile-time constant if one instruction can move that much.
template <class Visitor>
void WithConstantSize(int64_t bytes, Visitor&& visit) {
  switch (bytes) {
    case 1:
      return visit(std::integral_constant<int64_t, 1>());
    case 2:
      return visit(std::integral_constant<int64_t, 2>());
    case 4:
      return visit(std::integral_constant<int64_t, 4>());
    case 8:
      return visit(std::integral_constant<int64_t, 8>());
    case 16:
      return visit(std::integral_constant<int64_t, 16>());
    default:
      return visit(bytes);
  }
}

}  // namespace graphd::kernels
