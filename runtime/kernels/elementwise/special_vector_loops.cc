// The loops of special_loops.h that use vectors.

#include "runtime/kernels/elementwise/special_loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/elementwise/special_vector_loops.cc"
#include <hwy/foreach_target.h>

#include "runtime/kernels/elementwise/map_loops-inl.h"
#include "runtime/kernels/elementwise/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {
namespace {

template <class D, class V>
HWY_INLINE V Erfc(D d, V x) {
  // A least-squares fit of erfc(x) exp(x^2) / t in t = 2 / (2 + x), for x up to 10.2.
  constexpr float kFit[] = {0.282082139F,  0.282457828F,   0.242449398F,
                            0.205482439F,  -0.0336939861F, 0.288950774F,
                            -0.497215024F, 0.289633662F,   -0.0601472787F};
  const V two = hn::Set(d, 2);
  const V t = two / (two + hn::Abs(x));
  const V tail = Horner<std::size(kFit)>(d, t, kFit) * t * Exp(d, hn::Neg(x * x));
  return hn::IfThenElse(x < hn::Zero(d), two - tail, tail);
}

MapLoop FindErfcLoop() {
  return VectorLoop<float>(DType::kFloat32, kCostly,
                           [](auto d, auto x) HWY_ATTR { return Erfc(d, x); });
}

MapLoop FindShift(Shift shift, DType dtype) {
  if (shift == Shift::kLeft) {
    return VectorLoop<uint32_t, uint64_t>(Signless(dtype), kCheap,
                                          [](auto, auto x, auto y) HWY_ATTR { return x << y; });
  }
  return VectorLoop<int32_t, int64_t, uint64_t>(
      dtype, kCheap, [](auto, auto x, auto y) HWY_ATTR { return x >> y; });
}

}  // namespace
}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphd::kernels {

HWY_EXPORT(FindErfcLoop);
HWY_EXPORT(FindShift);

MapLoop FindFloatErfcLoop() { return HWY_DYNAMIC_DISPATCH(FindErfcLoop)(); }

MapLoop FindLoop(Shift shift, DType dtype) { return HWY_DYNAMIC_DISPATCH(FindShift)(shift, dtype); }

}  // namespace graphd::kernels
#endif
