#include "runtime/kernels/elementwise/map_loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/elementwise/unary_loops.cc"
#include <hwy/foreach_target.h>

#include "runtime/kernels/elementwise/map_loops-inl.h"
#include "runtime/kernels/elementwise/trigonometry-inl.h"
#include "runtime/kernels/elementwise/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {
namespace {

template <class D, class V>
HWY_INLINE V Sign(D d, V x) {
  const V zero = hn::Zero(d);
  return hn::IfThenElse(x > zero, hn::Set(d, 1), hn::IfThenElse(x < zero, hn::Set(d, -1), x));
}

// To the nearest integer, and from a half to the even one. Highway's scalar target gets the
// number just below a half wrong, and in Floor and Ceil the sign of zero.
template <class D, class V>
HWY_INLINE V RoundToEven(D d, V x) {
  if (HWY_TARGET <= HWY_SSE4) return hn::Round(x);
  const V all_integers = SetEither(d, 0x1p23F, 0x1p52);
  const V rounded = (hn::Abs(x) + all_integers) - all_integers;
  return hn::IfThenElse(hn::Abs(x) < all_integers, hn::CopySign(rounded, x), x);
}

template <class Fn>
MapLoop SignedLoop(DType dtype, Fn fn) {
  return VectorLoop<float, double, int32_t, int64_t, int8_t, int16_t>(dtype, kCheap, fn);
}

MapLoop FindUnaryLoop(UnaryFn fn, DType dtype) {
  const auto cheap = [dtype](auto function) { return FloatLoop(dtype, kCheap, function); };
  const auto costly = [dtype](auto function) { return FloatLoop(dtype, kCostly, function); };
  switch (fn) {
    case UnaryFn::kNeg:
      return SignedLoop(dtype, [](auto, auto x) HWY_ATTR { return hn::Neg(x); });
    case UnaryFn::kAbs:
      return SignedLoop(dtype, [](auto, auto x) HWY_ATTR { return hn::Abs(x); });
    case UnaryFn::kSign:
      return SignedLoop(dtype, [](auto d, auto x) HWY_ATTR { return Sign(d, x); });
    case UnaryFn::kRelu:
      return OrderedLoop(dtype, [](auto d, auto x) HWY_ATTR { return Relu(d, x); });
    case UnaryFn::kRelu6:
      return SignedLoop(dtype,
                        [](auto d, auto x) HWY_ATTR { return AtMost(Relu(d, x), hn::Set(d, 6)); });
    case UnaryFn::kSquare:
      return cheap([](auto, auto x) HWY_ATTR { return x * x; });
    case UnaryFn::kSqrt:
      return costly([](auto, auto x) HWY_ATTR { return hn::Sqrt(x); });
    case UnaryFn::kRsqrt:
      return costly([](auto d, auto x) HWY_ATTR { return hn::Set(d, 1) / hn::Sqrt(x); });
    case UnaryFn::kReciprocal:
      return cheap([](auto d, auto x) HWY_ATTR { return hn::Set(d, 1) / x; });
    case UnaryFn::kFloor:
      return cheap([](auto, auto x) HWY_ATTR { return hn::CopySign(hn::Floor(x), x); });
    case UnaryFn::kCeil:
      return cheap([](auto, auto x) HWY_ATTR { return hn::CopySign(hn::Ceil(x), x); });
    case UnaryFn::kRound:
      return cheap([](auto d, auto x) HWY_ATTR { return RoundToEven(d, x); });
    case UnaryFn::kExp:
      return costly([](auto d, auto x) HWY_ATTR { return Exp(d, x); });
    case UnaryFn::kExpm1:
      return costly([](auto d, auto x) HWY_ATTR { return Expm1(d, x); });
    case UnaryFn::kLog:
      return costly([](auto d, auto x) HWY_ATTR { return Log(d, x); });
    case UnaryFn::kLog1p:
      return costly([](auto d, auto x) HWY_ATTR { return Log1p(d, x); });
    case UnaryFn::kSin:
      return costly(Branching{[](auto d, auto x) HWY_ATTR { return Sin(d, x); }});
    case UnaryFn::kCos:
      return costly(Branching{[](auto d, auto x) HWY_ATTR { return Cos(d, x); }});
    case UnaryFn::kTan:
      return costly(Branching{[](auto d, auto x) HWY_ATTR { return Tan(d, x); }});
    case UnaryFn::kTanh:
      return costly([](auto d, auto x) HWY_ATTR { return Tanh(d, x); });
    case UnaryFn::kErf:
      return costly([](auto d, auto x) HWY_ATTR { return Erf(d, x); });
    case UnaryFn::kSigmoid:
      return costly([](auto d, auto x) HWY_ATTR { return Sigmoid(d, x); });
    case UnaryFn::kSoftplus:
      return costly([](auto d, auto x) HWY_ATTR { return Softplus(d, x); });
    case UnaryFn::kGelu:
      return costly([](auto d, auto x) HWY_ATTR { return Gelu(d, x); });
    case UnaryFn::kGeluTanh:
      return costly([](auto d, auto x) HWY_ATTR { return GeluTanh(d, x); });
    case UnaryFn::kElu:
      return costly([](auto d, auto x)
                        HWY_ATTR { return hn::IfThenElse(x < hn::Zero(d), Expm1(d, x), x); });
    case UnaryFn::kIsNan:
      return cheap([](auto, auto x) HWY_ATTR { return hn::IsNaN(x); });
    case UnaryFn::kIsInf:
      return cheap([](auto, auto x) HWY_ATTR { return hn::IsInf(x); });
    case UnaryFn::kIsFinite:
      return cheap([](auto, auto x) HWY_ATTR { return hn::IsFinite(x); });
    case UnaryFn::kNot:
      return VectorLoop<uint8_t>(Signless(dtype), kCheap,
                                 [](auto d, auto x) HWY_ATTR { return x ^ hn::Set(d, 1); });
  }
  return {};
}

}  // namespace
}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphd::kernels {

HWY_EXPORT(FindUnaryLoop);

MapLoop FindLoop(UnaryFn fn, DType dtype) { return HWY_DYNAMIC_DISPATCH(FindUnaryLoop)(fn, dtype); }

}  // namespace graphd::kernels
#endif
