#pragma once

#include <cstdint>

#include "runtime/core/tensor.h"
#include "runtime/kernels/workspace.h"

// Which input positions make each output position of a resized axis. The names are ONNX's.
namespace graphd::kernels {

enum class Interpolation { kRoundPreferFloor, kRoundPreferCeil, kFloor, kCeil, kLinear, kCubic };

enum class Alignment {
  kHalfPixel,
  kHalfPixelSymmetric,
  kPytorchHalfPixel,
  kAlignCorners,
  kAsymmetric,
  kTfHalfPixelForNn,
  kTfCropAndResize,
};

struct ResizeMethod {
  Interpolation interpolation;
  Alignment alignment;
  double cubic_coefficient;
  bool antialias;        // Widens the kernel where it shrinks an axis.
  bool exclude_outside;  // Drops the taps past the edge, which otherwise repeat it.
  double extrapolation;  // What a crop gives outside the input.
};

// Neither extent is zero, and the scale is positive.
struct ResizedAxis {
  int64_t input;
  int64_t output;
  double scale;
  double crop_begin;  // As fractions of the input.
  double crop_end;
};

// Each is [output, taps]. All positions of an output that lies outside a crop are -1.
struct Taps {
  Tensor positions;  // Of int64.
  Tensor weights;    // Of double.
};

Taps FindResizeTaps(const ResizeMethod& method, const ResizedAxis& axis,
                    const Workspace& workspace);

// Whether the axis stays as it is.
bool ChangesNothing(const ResizeMethod& method, const ResizedAxis& axis);

}  // namespace graphd::kernels
