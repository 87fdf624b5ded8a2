#include "runtime/kernels/reductions/normalize.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/kernels/elementwise/map.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/reductions/normalize.cc"
#include <hwy/foreach_target.h>

#include "runtime/kernels/elementwise/arithmetic-inl.h"
#include "runtime/kernels/elementwise/vector_math-inl.h"
#include "runtime/kernels/reductions/fold_rows-inl.h"
#include "runtime/kernels/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {
namespace {

// Adds the vectors `term(offset, part)` of a row, in blocks so that a long one stays accurate.
template <class D, class Term>
HWY_INLINE double SumRow(D d, int64_t length, Term term) {
  constexpr int64_t kBlock = 256 * kLanes<D>;
  double sum = 0;
  for (int64_t first = 0; first < length; first += kBlock) {
    sum += FoldVectors(d, std::min(kBlock, length - first), 0, Plus(),
                       [&](int64_t i, auto part) HWY_ATTR { return term(first + i, part); });
  }
  return sum;
}

// A NaN may be missed here; it reaches the whole row through the sum.
template <class D, class T>
HWY_INLINE T MaxOfRow(D d, const T* row, int64_t length) {
  return FoldVectors(
      d, length, -std::numeric_limits<T>::infinity(),
      [](auto, auto x, auto y) HWY_ATTR { return hn::Max(x, y); },
      [&](int64_t i, auto part) HWY_ATTR { return part.Load(d, row + i); });
}

// The logarithm of `sum`, which adds up exp(shifted). Where one element dwarfs the others, they
// have vanished in it beside that one's 1, and are added again by themselves.
template <class D, class T>
HWY_INLINE T LogOfSum(D d, T sum, const T* shifted, int64_t length) {
  if (!(sum < T{1.01})) return std::log(sum);
  return std::log1p(SumRow(d, length, [&](int64_t i, auto part) HWY_ATTR {
    const auto x = part.Load(d, shifted + i);
    return hn::IfThenElseZero(x < hn::Zero(d), ExpOfNegative(d, x));
  }));
}

// For rows that fit into a vector, which then stay in vectors from the first step to the last.
template <class T, bool kLogarithm>
HWY_FLATTEN void SoftmaxShortRows(const T* input, int64_t rows, int64_t length, T* output) {
  using D = hn::ScalableTag<T>;
  const D d;
  const PartialVector part{length};
  const auto in_row = hn::FirstN(d, length);
  for (int64_t first = 0; first < rows; first += kLanes<D>) {
    const int64_t count = std::min(kLanes<D>, rows - first);
    const T* const in = input + first * length;
    T peaks[kLanes<D>];
    T sums[kLanes<D>];
    hn::Vec<D> results[kLanes<D>];
    FoldRows(d, in, count, length, -std::numeric_limits<T>::infinity(), Maximum(), peaks);
    const auto weigh = [&](int64_t, int64_t, hn::Vec<D>* weights) HWY_ATTR {
      for (int64_t r = 0; r < count; ++r) {
        const auto shifted =
            hn::IfThenElseZero(in_row, part.Load(d, in + r * length) - hn::Set(d, peaks[r]));
        weights[r] = hn::IfThenElseZero(in_row, ExpOfNegative(d, shifted));
        results[r] = kLogarithm ? shifted : weights[r];
      }
    };
    FoldGroups(d, count, weigh, Plus(), sums);
    for (int64_t r = 0; r < count; ++r) {
      const auto* const shifted = reinterpret_cast<const T*>(&results[r]);
      const auto fix = hn::Set(d, kLogarithm ? LogOfSum(d, sums[r], shifted, length) : 1 / sums[r]);
      part.Store(kLogarithm ? results[r] - fix : results[r] * fix, d,
                 output + (first + r) * length);
    }
  }
}

// Each step of a row waits for the one before. So several short rows take each step together,
// which lets the processor overlap them.
template <class T, bool kLogarithm>
HWY_FLATTEN void SoftmaxRows(const T* input, int64_t rows, int64_t length, T* output) {
  constexpr int64_t kMaxGroup = 16;
  const hn::ScalableTag<T> d;
  if (length < kLanes<decltype(d)>)
    return SoftmaxShortRows<T, kLogarithm>(input, rows, length, output);
  const int64_t group = std::clamp<int64_t>(2048 / length, 1, kMaxGroup);
  for (int64_t first = 0; first < rows; first += group) {
    const int64_t count = std::min(group, rows - first);
    const auto in = [&](int64_t r) { return input + (first + r) * length; };
    const auto out = [&](int64_t r) { return output + (first + r) * length; };
    T peaks[kMaxGroup];
    T sums[kMaxGroup];
    for (int64_t r = 0; r < count; ++r) peaks[r] = MaxOfRow(d, in(r), length);
    for (int64_t r = 0; r < count; ++r) {
      const auto peak = hn::Set(d, peaks[r]);
      sums[r] = SumRow(d, length, [&, from = in(r), to = out(r)](int64_t i, auto part) HWY_ATTR {
        const auto shifted = part.Load(d, from + i) - peak;
        const auto weight = ExpOfNegative(d, shifted);
        part.Store(kLogarithm ? shifted : weight, d, to + i);
        return weight;
      });
    }
    for (int64_t r = 0; r < count; ++r) {
      const auto fix = hn::Set(d, kLogarithm ? LogOfSum(d, sums[r], out(r), length) : 1 / sums[r]);
      ForEachVector(d, length, [&, to = out(r)](int64_t i, auto part) HWY_ATTR {
        part.Store(kLogarithm ? part.Load(d, to + i) - fix : part.Load(d, to + i) * fix, d, to + i);
      });
    }
  }
}

// `scale` and `offset` may be null.
template <class T>
HWY_FLATTEN void NormalizeRow(const T* x, int64_t length, const T* scale, const T* offset,
                              bool centers, double epsilon, T* output) {
  const hn::ScalableTag<T> d;
  const double share = 1 / static_cast<double>(length);
  const auto load = [&](int64_t i, auto part) HWY_ATTR { return part.Load(d, x + i); };
  const auto mean = hn::Set(d, centers ? static_cast<T>(SumRow(d, length, load) * share) : T{});
  const double squares = SumRow(d, length, [&](int64_t i, auto part) HWY_ATTR {
    const auto deviation = load(i, part) - mean;
    return deviation * deviation;
  });
  const auto factor = hn::Set(d, 1 / std::sqrt(static_cast<T>(squares * share + epsilon)));
  ForEachVector(d, length, [&](int64_t i, auto part) HWY_ATTR {
    auto y = (load(i, part) - mean) * factor;
    if (offset != nullptr) {
      y = hn::MulAdd(y, part.Load(d, scale + i), part.Load(d, offset + i));
    } else if (scale != nullptr) {
      y *= part.Load(d, scale + i);
    }
    part.Store(y, d, output + i);
  });
}

// These two take rows [begin, end).
void SoftmaxRange(const Tensor& logits, bool logarithm, int64_t begin, int64_t end,
                  Tensor& output) {
  const int64_t length = logits.shape().dims().back();
  Dispatch<float, double>(logits.dtype(), [&]<class T>(T) {
    (logarithm ? SoftmaxRows<T, true>
               : SoftmaxRows<T, false>)(logits.data<T>() + begin * length, end - begin, length,
                                        output.mutable_data<T>() + begin * length);
  });
}

void LayerNormRange(const Tensor& x, const void* scale, const void* offset, bool centers,
                    double epsilon, int64_t begin, int64_t end, Tensor& output) {
  const int64_t length = x.shape().dims().back();
  Dispatch<float, double>(x.dtype(), [&]<class T>(T) {
    for (int64_t r = begin; r < end; ++r) {
      NormalizeRow(x.data<T>() + r * length, length, static_cast<const T*>(scale),
                   static_cast<const T*>(offset), centers, epsilon,
                   output.mutable_data<T>() + r * length);
    }
  });
}

}  // namespace
}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphd::kernels {

HWY_EXPORT(SoftmaxRange);
HWY_EXPORT(LayerNormRange);

namespace {

template <class Body>
void ForEachRowRange(const Tensor& tensor, double nanoseconds_per_byte, const Workspace& workspace,
                     Body body) {
  const int64_t rows = tensor.size() / tensor.shape().dims().back();
  const int64_t row_bytes = tensor.bytes() / rows;
  workspace.ForEachRange(rows, 10 + nanoseconds_per_byte * static_cast<double>(row_bytes), 1, body);
}

void AnySoftmax(const Tensor& logits, bool logarithm, Tensor& output, const Workspace& workspace) {
  ForEachRowRange(logits, 0.1, workspace, [&](int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(SoftmaxRange)(logits, logarithm, begin, end, output);
  });
}

bool IsOneRowOf(const Tensor& x, const Tensor& tensor) {
  const int64_t length = x.shape().dims().back();
  return tensor.size() == length && (length == 1 || tensor.shape().dims().back() == length);
}

// Without an offset, the rows are not centred.
void AnyNorm(const Tensor& x, const Tensor& scale, const Tensor* offset, double epsilon,
             Tensor& output, const Workspace& workspace) {
  const auto normalize = [&](const void* scales, const void* offsets, Tensor& into) {
    ForEachRowRange(x, 0.05, workspace, [&](int64_t begin, int64_t end) {
      HWY_DYNAMIC_DISPATCH(LayerNormRange)
      (x, scales, offsets, offset != nullptr, epsilon, begin, end, into);
    });
  };
  if (IsOneRowOf(x, scale) && (offset == nullptr || IsOneRowOf(x, *offset))) {
    return normalize(scale.data(), offset != nullptr ? offset->data() : nullptr, output);
  }
  Tensor standard = x.size() == output.size()
                        ? output
                        : Tensor::Allocate(x.dtype(), x.shape(), workspace.account());
  normalize(nullptr, nullptr, standard);
  Map(FindLoop(BinaryFn::kMul, x.dtype()), {&standard, &scale}, output, workspace);
  if (offset != nullptr)
    Map(FindLoop(BinaryFn::kAdd, x.dtype()), {&output, offset}, output, workspace);
}

}  // namespace

void Softmax(const Tensor& logits, Tensor& output, const Workspace& workspace) {
  AnySoftmax(logits, /*logarithm=*/false, output, workspace);
}

void LogSoftmax(const Tensor& logits, Tensor& output, const Workspace& workspace) {
  AnySoftmax(logits, /*logarithm=*/true, output, workspace);
}

void LayerNorm(const Tensor& x, const Tensor& scale, const Tensor& offset, double epsilon,
               Tensor& output, const Workspace& workspace) {
  AnyNorm(x, scale, &offset, epsilon, output, workspace);
}

void RmsNorm(const Tensor& x, const Tensor& scale, double epsilon, Tensor& output,
             const Workspace& workspace) {
  AnyNorm(x, scale, nullptr, epsilon, output, workspace);
}

}  // namespace graphd::kernels
#endif
