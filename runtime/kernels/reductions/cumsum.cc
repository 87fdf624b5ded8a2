#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>
#include <type_traits>

#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/reductions/axis_split.h"
#include "runtime/kernels/reductions/reduce.h"
#include "runtime/kernels/reductions/reduce_loops.h"
#include "runtime/kernels/rounding.h"

namespace graphd::kernels {
namespace {

// With fewer columns than this, each is summed by itself; with twice as many if they are short.
constexpr int64_t kFewColumns = 4;
constexpr int64_t kShortColumn = 64;
constexpr int64_t kRowsBetweenChecks = 1 << 14;

// Consecutive rows are `step` elements apart, in the input and the output alike.
template <class T>
void SumColumn(const T* input, int64_t rows, int64_t step, T* output, const Workspace& workspace) {
  // Doubles keep a long sum of floats accurate, and unsigned integers wrap.
  std::conditional_t<std::is_integral_v<T>, uint64_t, double> total = 0;
  for (int64_t first = 0; first < rows; first += kRowsBetweenChecks) {
    if (first > 0) workspace.CheckCancelled();
    for (int64_t row = first, end = std::min(rows, first + kRowsBetweenChecks); row < end; ++row) {
      total += input[row * step];
      output[row * step] = static_cast<T>(total);
    }
  }
}

template <class T>
void SumRows(RunningSum add, const T* input, int64_t rows, int64_t step, int64_t columns, T* output,
             const Workspace& workspace) {
  std::copy_n(input, columns, output);
  for (int64_t row = 1; row < rows; row += kRowsBetweenChecks) {
    if (row > 1) workspace.CheckCancelled();
    add(input + row * step, std::min(kRowsBetweenChecks, rows - row), step, columns,
        output + row * step);
  }
}

template <class T>
void Cumsum(const T* input, AxisSplit split, CumsumOptions options, T* output,
            const Workspace& workspace) {
  const RunningSum add = FindRunningSum(DTypeOf<T>());
  const bool few_columns = split.inner < (split.length <= kShortColumn ? 2 : 1) * kFewColumns;
  const int64_t step = options.reverse ? -split.inner : split.inner;
  const int64_t start = options.reverse ? (split.length - 1) * split.inner : 0;
  const int64_t rows = split.length - (options.exclusive ? 1 : 0);
  // Columns are all that there is to share out. Their sums do not depend on how.
  const int64_t share = DivideUp(split.inner * split.outer, workspace.threads());
  const int64_t strip = std::clamp<int64_t>(RoundUp(share, 64), 256, kMaxBlockColumns);
  const auto sum_block = [&](const AxisBlock& block) {
    const T* from = input + block.input + start;
    T* to = output + block.input + start;
    if (options.exclusive) {
      std::fill_n(to, block.columns, T{0});
      if (rows == 0) return;
      to += step;
    }
    if (!few_columns) return SumRows(add, from, rows, step, block.columns, to, workspace);
    for (int64_t i = 0; i < block.columns; ++i) SumColumn(from + i, rows, step, to + i, workspace);
  };
  ForEachBlock(split, split.length, few_columns ? 1 : 0.03 * sizeof(T), workspace, sum_block,
               strip);
}

double LogAddExp(double a, double b) {
  if (a == b) return a + std::numbers::ln2;  // Infinities have no difference.
  return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

// Runs `total = combine(total, element)` down each column, a block's columns side by side.
template <class T, class Total, class Combine>
void RunningTotals(const T* input, AxisSplit split, CumsumOptions options, Total neutral,
                   Combine combine, T* output, const Workspace& workspace) {
  ForEachBlock(split, split.length, /*nanoseconds_each=*/2, workspace, [&](const AxisBlock& block) {
    Total totals[kMaxBlockColumns];
    std::fill_n(totals, block.columns, neutral);
    for (int64_t step = 0; step < split.length; ++step) {
      if (step % kMaxBlockColumns == 1) workspace.CheckCancelled();
      const int64_t row = options.reverse ? split.length - 1 - step : step;
      for (int64_t i = 0, at = block.input + row * split.inner; i < block.columns; ++i, ++at) {
        const Total next = combine(totals[i], static_cast<Total>(input[at]));
        output[at] = static_cast<T>(options.exclusive ? totals[i] : next);
        totals[i] = next;
      }
    }
  });
}

}  // namespace

void Cumsum(const Tensor& input, int axis, CumsumOptions options, Tensor& output,
            const Workspace& workspace) {
  DispatchWide(input.dtype(), [&]<class T>(T) {
    Cumsum(input.data<T>(), AxisSplit::Of(input.shape(), axis), options, output.mutable_data<T>(),
           workspace);
  });
}

void Cumprod(const Tensor& input, int axis, CumsumOptions options, Tensor& output,
             const Workspace& workspace) {
  DispatchWide(input.dtype(), [&]<class T>(T) {
    using Total = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
    RunningTotals(input.data<T>(), AxisSplit::Of(input.shape(), axis), options, Total{1},
                  std::multiplies(), output.mutable_data<T>(), workspace);
  });
}

void CumulativeLogSumExp(const Tensor& input, int axis, CumsumOptions options, Tensor& output,
                         const Workspace& workspace) {
  Dispatch<float, double>(input.dtype(), [&]<class T>(T) {
    RunningTotals(input.data<T>(), AxisSplit::Of(input.shape(), axis), options,
                  -std::numeric_limits<double>::infinity(), LogAddExp, output.mutable_data<T>(),
                  workspace);
  });
}

}  // namespace graphd::kernels
