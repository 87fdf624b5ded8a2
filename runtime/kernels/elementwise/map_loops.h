#pragma once

#include <array>
#include <cstdint>

#include "runtime/core/dtype.h"

namespace graphd::kernels {

inline constexpr int kMaxMapInputs = 3;

// The operands of one call of a loop. The output may be one of the inputs, if of the same type.
struct MapRun {
  std::array<const void*, kMaxMapInputs> inputs;
  // Whether an input is one element that stands for all, rather than `count` adjacent ones.
  std::array<bool, kMaxMapInputs> repeats;
  void* output;
  int64_t count;  // At least 1.
};

// A link of chain.h. Its true signature names the vectors of the processor at hand.
using LinkFn = void (*)();

// An element-wise function on one type, compiled for this processor. Each element's result is the
// same however the work is cut into runs.
struct MapLoop {
  void (*run)(const MapRun&) = nullptr;
  double nanoseconds_each = 0;
  // Where the function has them: for when a chain holds its first input, and its second.
  std::array<LinkFn, 2> links = {};

  explicit operator bool() const { return run != nullptr; }
  // For a function of one input.
  void operator()(const void* from, void* to, int64_t count) const {
    run({.inputs = {from}, .output = to, .count = count});
  }
};

enum class UnaryFn {
  // On float, double and the signed integers; kRelu on the unsigned ones too.
  kNeg,
  kAbs,
  kSign,
  kRelu,
  kRelu6,
  // On float and double.
  kSquare,
  kSqrt,
  kRsqrt,
  kReciprocal,
  kFloor,
  kCeil,
  kRound,
  kExp,
  kExpm1,
  kLog,
  kLog1p,
  kSin,
  kCos,
  kTan,
  kTanh,
  kErf,
  kSigmoid,
  kElu,
  kSoftplus,
  kGelu,
  kGeluTanh,
  // From float and double to bool.
  kIsNan,
  kIsInf,
  kIsFinite,
  // On bool.
  kNot,
};

enum class BinaryFn {
  // On float, double, int32, int64 and uint64. Integers wrap, and fail with kDivisionByZero.
  // kAdd, kSub, kMul, kMaximum and kMinimum take the narrow integers too.
  kAdd,
  kSub,
  kMul,
  kSquaredDifference,
  kMaximum,
  kMinimum,
  kDiv,
  kFloorDiv,
  kTruncateDiv,
  kFloorMod,
  kTruncateMod,
  kPow,
  // On float and double.
  kDivNoNan,
  kAtan2,
  kLeakyRelu,  // The second input is the slope.
  // On bool and every integer type.
  kAnd,
  kOr,
  kXor,
};

// On float, double and every integer type; the first two also on bool and string.
enum class Comparison { kEqual, kNotEqual, kLess, kLessEqual, kGreater, kGreaterEqual };

// These fail with kTypeMismatch on a type that the function does not take.
MapLoop FindLoop(UnaryFn fn, DType dtype);
MapLoop FindLoop(BinaryFn fn, DType dtype);
MapLoop FindLoop(Comparison comparison, DType dtype);
// The inputs are a bool and the two values, of any type, that it chooses between.
MapLoop FindSelectLoop(DType dtype);

}  // namespace graphd::kernels
