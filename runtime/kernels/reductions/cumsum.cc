#include <algorithm>
#include <type_traits>

#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/elementwise/map_loops.h"
#include "runtime/kernels/reductions/axis_split.h"
#include "runtime/kernels/reductions/reduce.h"

namespace graphd::kernels {
namespace {

// With fewer columns than this, each is summed by itself.
constexpr int64_t kFewColumns = 4;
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
void SumRows(const MapLoop& add, const T* input, int64_t rows, int64_t step, int64_t columns,
             T* output, const Workspace& workspace) {
  std::copy_n(input, columns, output);
  for (int64_t row = 1; row < rows; ++row) {
    if (row % kRowsBetweenChecks == 0) workspace.CheckCancelled();
    T* sums = output + row * step;
    add.run({.inputs = {sums - step, input + row * step}, .output = sums, .count = columns});
  }
}

template <class T>
void Cumsum(const T* input, AxisSplit split, CumsumOptions options, T* output,
            const Workspace& workspace) {
  const MapLoop add = FindLoop(BinaryFn::kAdd, DTypeOf<T>());
  const bool few_columns = split.inner < kFewColumns;
  const int64_t step = options.reverse ? -split.inner : split.inner;
  const int64_t start = options.reverse ? (split.length - 1) * split.inner : 0;
  const int64_t rows = split.length - (options.exclusive ? 1 : 0);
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
  ForEachBlock(split, split.length, few_columns ? 1 : add.nanoseconds_each, workspace, sum_block);
}

}  // namespace

void Cumsum(const Tensor& input, int axis, CumsumOptions options, Tensor& output,
            const Workspace& workspace) {
  DispatchWide(input.dtype(), [&]<class T>(T) {
    Cumsum(input.data<T>(), AxisSplit::Of(input.shape(), axis), options, output.mutable_data<T>(),
           workspace);
  });
}

}  // namespace graphd::kernels
