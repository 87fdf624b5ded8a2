#include "runtime/kernels/reductions/segments.h"

#include <algorithm>

#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/reductions/reduce_loops.h"

namespace graphd::kernels {
namespace {

// A loop goes down so many rows before it moves on to the next columns.
constexpr int64_t kRowsAtOnce = 16;
constexpr int64_t kElementsBetweenChecks = 1 << 22;

template <class T, class Id>
void ReduceSegments(Reduction reduction, const T* data, std::span<const Id> ids, int64_t width,
                    T* output, const Workspace& workspace) {
  const RowCombination combine =
      FindReductionLoops(CombinerOf(reduction), DTypeOf<T>()).combine_rows;
  const MapLoop divide = FindLoop(BinaryFn::kDiv, DTypeOf<T>());
  const int64_t rows = std::ssize(ids);
  const auto reduce = [&](int64_t first, int64_t last) {
    T* const total = output + ids[first] * width;
    std::fill(first > 0 ? output + (ids[first - 1] + int64_t{1}) * width : output, total,
              T(reduction == Reduction::kProd));
    const T* start = data + first * width;
    for (int64_t row = first + 1, unchecked = 0; row < last || start != total; row += kRowsAtOnce) {
      combine(start, data + row * width, std::min(kRowsAtOnce, last - row), width, width, total);
      start = total;
      if ((unchecked += kRowsAtOnce * width) < kElementsBetweenChecks) continue;
      workspace.CheckCancelled();
      unchecked = 0;
    }
    if (reduction != Reduction::kMean) return;
    const auto count = static_cast<T>(last - first);
    if (width == 1) return void(*total /= count);
    divide.run({{total, &count}, {false, true}, total, width});
  };
  // A task takes the segments that start among its rows.
  workspace.ForEachRange(rows, 1.5 + 0.02 * width * sizeof(T), 1, [&](int64_t begin, int64_t end) {
    int64_t first = begin;
    while (first > 0 && first < end && ids[first] == ids[first - 1]) ++first;
    for (int64_t last = first; first < end; first = last) {
      while (last < rows && ids[last] == ids[first]) ++last;
      reduce(first, last);
    }
  });
}

}  // namespace

void ReduceSegments(Reduction reduction, const Tensor& data, const Tensor& ids, Tensor& output,
                    const Workspace& workspace) {
  if (output.size() == 0) return;
  DispatchWide(data.dtype(), [&]<class T>(T) {
    Dispatch<int32_t, int64_t>(ids.dtype(), [&]<class Id>(Id) {
      ReduceSegments(reduction, data.data<T>(), ids.values<Id>(), data.size() / ids.size(),
                     output.mutable_data<T>(), workspace);
    });
  });
}

}  // namespace graphd::kernels
