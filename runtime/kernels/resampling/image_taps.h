#pragma once

#include "runtime/kernels/resampling/taps.h"

// Taps as TensorFlow finds them. It works out positions in float32, and which pixel is the nearest
// depends on that rounding.
namespace graphd::kernels {

enum class ImageFilter { kNearest, kBilinear, kBicubic };

struct ImageResizing {
  ImageFilter filter;
  bool align_corners;
  bool half_pixel_centers;
};

// All at position 0, and without weight.
Taps ZeroTaps(int64_t rows, int64_t count, const Workspace& workspace);

// Neither extent is zero.
Taps FindImageTaps(const ImageResizing& resizing, int64_t input, int64_t output,
                   const Workspace& workspace);
Taps FindAreaTaps(int64_t input, int64_t output, bool align_corners, const Workspace& workspace);

// The taps that take a gradient back to the `input` positions. One that nothing read counts as
// outside.
Taps AdjointTaps(const Taps& taps, int64_t input, const Workspace& workspace);

}  // namespace graphd::kernels
