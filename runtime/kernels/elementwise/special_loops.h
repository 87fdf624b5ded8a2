#pragma once

#include "runtime/kernels/elementwise/map_loops.h"

namespace graphd::kernels {

// On float and double, computed one element at a time in double.
enum class SpecialFn {
  kErfc,
  kErfinv,
  kNdtri,
  kLgamma,
  kDigamma,
  // Of two inputs. Zeta fails with kUnsupported on a second one far below zero.
  kPolygamma,
  kZeta,
  kIgamma,
  kIgammac,
  kIgammaGradA,
  kRandomGammaGrad,
  // Of three.
  kBetainc,
};

MapLoop FindLoop(SpecialFn fn, DType dtype);
// The exception, since TensorFlow's exact GELU is made of it.
MapLoop FindFloatErfcLoop();

// On int32, int64 and uint64. The second input must lie within the width of the type.
enum class Shift { kLeft, kRight };
MapLoop FindLoop(Shift shift, DType dtype);

}  // namespace graphd::kernels
