#pragma once

#include "runtime/kernels/elementwise/map_loops.h"

namespace graphd::kernels {

// On float and double. All but kErfc are computed in double.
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

// On int32, int64 and uint64. The second input must lie within the width of the type.
enum class Shift { kLeft, kRight };
MapLoop FindLoop(Shift shift, DType dtype);

}  // namespace graphd::kernels
