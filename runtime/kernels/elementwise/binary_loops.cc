#include <cmath>
#include <type_traits>
#include <utility>

#include "runtime/kernels/elementwise/map_loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/elementwise/binary_loops.cc"
#include <hwy/foreach_target.h>

#include "runtime/kernels/elementwise/arithmetic-inl.h"
#include "runtime/kernels/elementwise/map_loops-inl.h"
#include "runtime/kernels/elementwise/trigonometry-inl.h"
#include "runtime/kernels/elementwise/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {
namespace {

enum class Rounding { kTowardZero, kDown };
enum class Wanted { kQuotient, kRemainder };

// The lowest integer over -1 wraps, where the processor's division would trap.
template <Rounding kRounding, Wanted kWanted>
struct IntegerDivision {
  template <class T>
  T operator()(T x, T y) const {
    Require(y != 0, kDivisionByZero, "integer division of {} by zero", x);
    if (std::is_signed_v<T> && y == static_cast<T>(-1)) {
      return kWanted == Wanted::kQuotient ? -static_cast<std::make_unsigned_t<T>>(x) : 0;
    }
    const T remainder = x % y;
    const bool one_less =
        kRounding == Rounding::kDown && ((remainder != 0) & ((remainder < T{0}) != (y < T{0})));
    return kWanted == Wanted::kQuotient ? x / y - one_less : remainder + (one_less ? y : 0);
  }

  // For int32, whose quotients a double holds closely enough to round them rightly.
  template <class D, class V>
  HWY_INLINE V operator()(D d, V x, V y) const {
    const hn::Rebind<double, D> wide;
    const auto ratio = hn::PromoteTo(wide, x) / hn::PromoteTo(wide, y);
    const V rounded = hn::DemoteTo(d, kRounding == Rounding::kDown ? hn::Floor(ratio) : ratio);
    const V quotient = hn::IfThenElse(y == hn::Set(d, -1), hn::Neg(x), rounded);
    return kWanted == Wanted::kQuotient ? quotient : x - quotient * y;
  }
};

template <class Division>
void RunInt32Division(const MapRun& run) {
  const hn::ScalableTag<uint32_t> d;
  const auto* divisors = static_cast<const uint32_t*>(run.inputs[1]);
  const auto load = [&](int64_t i, auto part) HWY_ATTR { return part.Load(d, divisors + i); };
  // The scalar loop reports a divisor of zero.
  if (run.count < 8 || FoldVectors(d, run.repeats[1] ? 1 : run.count, 1, Minimum(), load) == 0) {
    return RunOneByOne<int32_t, Division>(run);
  }
  RunVectors<hn::Rebind<int32_t, hn::ScalableTag<double>>, Division>(run);
}

template <Rounding kRounding, Wanted kWanted>
MapLoop IntegerDivisionLoop(DType dtype) {
  using Division = IntegerDivision<kRounding, kWanted>;
  if (dtype == DType::kInt32) return {RunInt32Division<Division>, kCostly * sizeof(int32_t)};
  return ScalarLoop<int64_t, uint64_t>(dtype, Division());
}

// A fused multiply-add gives the remainder exactly, as long as the quotient has room for a
// fraction.
struct FloatRemainder {
  template <class D, class V>
  HWY_INLINE V operator()(D d, V x, V y) const {
    const V quotient = hn::Abs(x / y);
    const V rest = hn::NegMulAdd(hn::Floor(quotient), hn::Abs(y), hn::Abs(x));
    const V magnitude = hn::IfThenElse(rest < hn::Zero(d), rest + hn::Abs(y), rest);
    const V limit = HWY_NATIVE_FMA ? SetEither(d, 0x1p23F, 0x1p52) : hn::Set(d, 2);
    return Patch(d, hn::CopySign(magnitude, x), hn::Or(quotient >= limit, hn::IsNaN(rest)), x, y,
                 [](auto a, auto b) { return std::fmod(a, b); });
  }
};

struct FloatFloorRemainder {
  template <class D, class V>
  HWY_INLINE V operator()(D d, V x, V y) const {
    const V remainder = FloatRemainder()(d, x, y);
    const auto signs_differ = hn::Xor(remainder < hn::Zero(d), y < hn::Zero(d));
    return hn::IfThenElse(hn::AndNot(remainder == hn::Zero(d), signs_differ), remainder + y,
                          remainder);
  }
};

struct IntegerPower {
  template <class D, class V>
  HWY_INLINE V operator()(D d, V x, V y) const {
    const hn::RebindToUnsigned<D> du;
    const auto refuse = [](auto, auto exponent) {
      Require(std::cmp_greater_equal(exponent, 0), kBadValue,
              "an integer's exponent must not be negative, got {}", exponent);
      return exponent;
    };
    auto bits = hn::BitCast(du, Patch(d, y, y < hn::Zero(d), x, y, refuse));
    auto power = hn::Set(du, 1);
    for (auto base = hn::BitCast(du, x); !hn::AllTrue(du, bits == hn::Zero(du)); base *= base) {
      power = hn::IfThenElse(hn::TestBit(bits, hn::Set(du, 1)), power * base, power);
      bits = hn::ShiftRight<1>(bits);
    }
    return hn::BitCast(d, power);
  }
};

struct LibmPower {
  template <class T>
  T operator()(T x, T y) const {
    return std::pow(x, y);
  }
};

// exp(y log x) loses as many bits as the result's exponent has, which double can spare for float.
struct FloatPower {
  template <class D, class V>
  HWY_INLINE V operator()(D d, V x, V y) const {
    const hn::Rebind<double, D> wide;
    const auto logarithm = hn::PromoteTo(wide, y) * Log(wide, hn::PromoteTo(wide, hn::Abs(x)));
    const V magnitude = hn::DemoteTo(d, Exp(wide, logarithm));
    const V half = y * hn::Set(d, 0.5);
    const V for_integer =
        hn::IfThenElse(hn::Floor(half) == half, magnitude, hn::CopySign(magnitude, x));
    const V for_fraction = hn::IfThenElse(x < hn::Zero(d), hn::NaN(d), magnitude);
    const V result = hn::IfThenElse(hn::Floor(y) == y, for_integer, for_fraction);
    return Patch(d, result, hn::IsNaN(result), x, y, LibmPower());
  }
};

// Unlike a square root, this is never negative, and is infinite at minus infinity.
struct HalfPower {
  template <class D, class V>
  HWY_INLINE V operator()(D d, V x) const {
    return hn::IfThenElse(hn::IsInf(x), hn::Inf(d), hn::Abs(hn::Sqrt(x)));
  }
};

template <class T>
void RunPower(const MapRun& run) {
  using D = hn::ScalableTag<T>;
  const auto square = [](auto, auto x) HWY_ATTR { return x * x; };
  const auto cube = [](auto, auto x) HWY_ATTR { return x * x * x; };
  const T exponent = run.repeats[1] ? *static_cast<const T*>(run.inputs[1]) : 0;
  if (exponent == 2) return RunVectors<D, decltype(square)>(run);
  if (exponent == 3) return RunVectors<D, decltype(cube)>(run);
  if (exponent == 0.5) return RunVectors<D, HalfPower>(run);
  // Two doubles at a time are no quicker than libm.
  if constexpr (std::is_same_v<T, float> && kLanes < D >> 4) {
    RunVectors<hn::Rebind<T, hn::ScalableTag<double>>, FloatPower>(run);
  } else {
    RunOneByOne<T, LibmPower>(run);
  }
}

template <class... NarrowTypes, class Fn>
MapLoop WrappingLoop(DType dtype, Fn fn) {
  return VectorLoop<float, double, uint32_t, uint64_t, NarrowTypes...>(Signless(dtype), kCheap, fn);
}

template <class Fn>
MapLoop BitwiseLoop(DType dtype, Fn fn) {
  return VectorLoop<uint8_t, uint16_t, uint32_t, uint64_t>(Signless(dtype), kCheap, fn);
}

MapLoop FindBinaryLoop(BinaryFn fn, DType dtype) {
  const bool integers = kIntegers.contains(dtype);
  const auto cheap = [dtype](auto function) { return FloatLoop(dtype, kCheap, function); };
  using enum Rounding;
  using enum Wanted;
  switch (fn) {
    case BinaryFn::kAdd:
      return WrappingLoop<uint8_t, uint16_t>(dtype, Plus());
    case BinaryFn::kSub:
      return WrappingLoop<uint8_t, uint16_t>(dtype,
                                             [](auto, auto x, auto y) HWY_ATTR { return x - y; });
    case BinaryFn::kMul:
      return WrappingLoop<uint8_t, uint16_t>(dtype, Times());
    case BinaryFn::kSquaredDifference:
      return WrappingLoop(dtype, [](auto, auto x, auto y) HWY_ATTR { return (x - y) * (x - y); });
    case BinaryFn::kMaximum:
      return OrderedLoop(dtype, Maximum());
    case BinaryFn::kMinimum:
      return OrderedLoop(dtype, Minimum());
    case BinaryFn::kDiv:
      if (integers) return IntegerDivisionLoop<kTowardZero, kQuotient>(dtype);
      return cheap([](auto, auto x, auto y) HWY_ATTR { return x / y; });
    case BinaryFn::kTruncateDiv:
      if (integers) return IntegerDivisionLoop<kTowardZero, kQuotient>(dtype);
      return cheap([](auto, auto x, auto y) HWY_ATTR { return hn::Trunc(x / y); });
    case BinaryFn::kFloorDiv:
      if (integers) return IntegerDivisionLoop<kDown, kQuotient>(dtype);
      return cheap([](auto, auto x, auto y) HWY_ATTR { return hn::Floor(x / y); });
    case BinaryFn::kFloorMod:
      if (integers) return IntegerDivisionLoop<kDown, kRemainder>(dtype);
      return FloatLoop(dtype, kCostly, Branching{FloatFloorRemainder()});
    case BinaryFn::kTruncateMod:
      if (integers) return IntegerDivisionLoop<kTowardZero, kRemainder>(dtype);
      return FloatLoop(dtype, kCostly, Branching{FloatRemainder()});
    case BinaryFn::kPow:
      if (dtype == DType::kFloat32) return {RunPower<float>, kCostly * sizeof(float)};
      if (dtype == DType::kFloat64) return {RunPower<double>, kCostly * sizeof(double)};
      return VectorLoop<int32_t, int64_t, uint64_t>(dtype, kCostly, Branching{IntegerPower()});
    case BinaryFn::kDivNoNan:
      return cheap([](auto d, auto x, auto y)
                       HWY_ATTR { return hn::IfThenZeroElse(y == hn::Zero(d), x / y); });
    case BinaryFn::kAtan2:
      return FloatLoop(dtype, kCostly,
                       Branching{[](auto d, auto y, auto x) HWY_ATTR { return Atan2(d, y, x); }});
    case BinaryFn::kLeakyRelu:
      return cheap([](auto d, auto x, auto slope)
                       HWY_ATTR { return hn::IfThenElse(x > hn::Zero(d), x, x * slope); });
    case BinaryFn::kAnd:
      return BitwiseLoop(dtype, [](auto, auto x, auto y) HWY_ATTR { return x & y; });
    case BinaryFn::kOr:
      return BitwiseLoop(dtype, [](auto, auto x, auto y) HWY_ATTR { return x | y; });
    case BinaryFn::kXor:
      return BitwiseLoop(dtype, [](auto, auto x, auto y) HWY_ATTR { return x ^ y; });
  }
  return {};
}

}  // namespace
}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphd::kernels {

HWY_EXPORT(FindBinaryLoop);

MapLoop FindLoop(BinaryFn fn, DType dtype) {
  return HWY_DYNAMIC_DISPATCH(FindBinaryLoop)(fn, dtype);
}

}  // namespace graphd::kernels
#endif
