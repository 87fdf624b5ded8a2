#pragma once

#include <array>
#include <cstdint>

// The three transforms of Winograd's F(4x4, 3x3), each along the channels of one tile.
namespace graphd::kernels::winograd {

inline constexpr int kOutputSide = 4;
inline constexpr int kSide = 6;
inline constexpr int kPoints = kSide * kSide;
// The channels are a multiple of this, and so of every vector's length.
inline constexpr int kChannelStep = 16;

// Point i of a tile lies `i * stride` elements after `points`.
void TransformInput(const std::array<const float*, kPoints>& pixels, int64_t channels,
                    float* points, int64_t stride);
void TransformOutput(const float* points, int64_t stride, int64_t channels,
                     const std::array<float*, kOutputSide * kOutputSide>& pixels);
// From [3, 3, count] to [6, 6, count], for the elements [begin, end) of each.
void TransformFilter(const float* taps, int64_t count, int64_t begin, int64_t end, float* points);

}  // namespace graphd::kernels::winograd
