// Evenly spaced numbers.

#include <cmath>

#include "runtime/graph/kernel_context.h"

namespace graphd::runtime {
namespace {

constexpr TypeSet kWideTypes = kIndexTypes | TypeSet{DType::kFloat32, DType::kFloat64};

template <class T>
int64_t CountSteps(T start, T limit, T delta) {
  Require(delta != 0, kBadValue, "'delta' is zero");
  Require(delta > 0 ? start <= limit : start >= limit, kBadValue,
          "steps of {} do not lead from {} to {}", delta, start, limit);
  const auto steps = [&] {
    if constexpr (std::is_integral_v<T>) {
      const __int128 away_from_zero = __int128{delta} + (delta > 0 ? -1 : 1);
      return (__int128{limit} - start + away_from_zero) / delta;
    } else {
      return std::ceil(std::abs((limit - start) / delta));
    }
  }();
  Require(steps <= kMaxElements, kBadSize, "the number of steps of {} from {} to {} overflows",
          delta, start, limit);
  return static_cast<int64_t>(steps);
}

void InferRange(InferContext& context) {
  for (int input = 0; input < 3; ++input) context.ShapeOfRank(input, 0);
  const Tensor* start = context.value(0);
  const Tensor* limit = context.value(1);
  const Tensor* delta = context.value(2);
  int64_t size = kUnknownDim;
  if (start && limit && delta && kWideTypes.contains(context.dtype(0))) {
    Dispatch<float, double, int32_t, int64_t>(context.dtype(0), [&]<class T>(T) {
      size = CountSteps(start->scalar<T>(), limit->scalar<T>(), delta->scalar<T>());
    });
  }
  context.AddOutput(context.dtype(0), {size});
}

template <class T, class Index>
T Step(T start, T delta, Index i) {
  if constexpr (std::is_integral_v<T>) {  // The product may wrap although the sum fits.
    return static_cast<T>(start + static_cast<std::make_unsigned_t<T>>(i) * delta);
  } else {
    return start + static_cast<T>(i) * delta;
  }
}

// The compiler vectorises loops of a fixed length, if they neither multiply integers nor convert
// 64-bit ones.
template <class T>
void WriteSteps(T start, T delta, int64_t begin, int64_t end, T* numbers) {
  constexpr int32_t kBlock = 32;
  T offsets[kBlock];
  for (int32_t i = 0; i < kBlock; ++i) offsets[i] = Step(T{0}, delta, i);
  for (; begin + kBlock <= std::min<int64_t>(end, INT32_MAX); begin += kBlock) {
    const auto first = static_cast<int32_t>(begin);
#pragma GCC unroll 8
    for (int32_t i = 0; i < kBlock; ++i) {
      numbers[begin + i] = std::is_integral_v<T> ? Step(Step(start, delta, first), offsets[i], 1)
                                                 : Step(start, delta, first + i);
    }
  }
  for (; begin < end; ++begin) numbers[begin] = Step(start, delta, begin);
}

void RunRange(KernelContext& context) {
  Tensor& output = context.AllocateOutput(0);
  Dispatch<float, double, int32_t, int64_t>(output.dtype(), [&]<class T>(T) {
    const T start = context.input(0).scalar<T>();
    const T delta = context.input(2).scalar<T>();
    T* numbers = output.mutable_data<T>();
    context.workspace().ForEachRange(output.size(), 0.1, 64, [=](int64_t begin, int64_t end) {
      WriteSteps(start, delta, begin, end, numbers);
    });
  });
}

constexpr TypeSet kRangeTypes = kFloats | kSignedIntegers | TypeSet{DType::kUInt16, DType::kUInt32};

const RegisterOps kOps{
    {.name = "Range",
     .doc = "The numbers from `start` in steps of `delta`, up to but without `limit`.",
     .inputs = {{"start", kRangeTypes, kT}, {"limit", kRangeTypes, kT}, {"delta", kRangeTypes, kT}},
     .traits = kWidens,
     .infer = InferRange,
     .kernel = RunRange},
};

}  // namespace
}  // namespace graphd::runtime
