#include "runtime/kernels/reductions/reduce.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/elementwise/map.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/reductions/axis_split.h"
#include "runtime/kernels/reductions/reduce_loops.h"

namespace graphd::kernels {
namespace {

// The most elements of a row, and the most rows of a column, that go into one running total.
constexpr int64_t kRowBlock = 4096;
constexpr int64_t kColumnBlock = 64;
// Rows that are shorter than this are laid side by side, to fill the vectors.
constexpr int64_t kWideRow = 256;

BinaryFn CombinerOf(Reduction reduction) {
  constexpr BinaryFn kCombiners[] = {BinaryFn::kAdd,     BinaryFn::kAdd,     BinaryFn::kMul,
                                     BinaryFn::kMaximum, BinaryFn::kMinimum, BinaryFn::kAnd,
                                     BinaryFn::kOr};
  return kCombiners[static_cast<int>(reduction)];
}

// Reduces one axis at a time, and a long axis in rounds that each leave a total for each block.
class AxisReducer {
 public:
  AxisReducer(BinaryFn fn, DType dtype, const Workspace& workspace)
      : reduce_slices_(FindSliceReduction(fn, dtype)),
        combine_(FindLoop(fn, dtype)),
        element_bytes_(static_cast<int64_t>(SizeOf(dtype))),
        workspace_(workspace) {}

  Tensor Reduce(Tensor values, AxisSplit split) const {
    while (split.length > 1) {
      const int64_t block_length = BlockLength(split);
      const int64_t blocks = split.NumBlocks(block_length);
      Tensor totals = Tensor::Allocate(values.dtype(), {split.outer * blocks * split.inner},
                                       workspace_.account());
      ReduceBlocks(values.data(), split, block_length, totals.mutable_data());
      values = std::move(totals);
      split.length = blocks;
    }
    return values;
  }

 private:
  static int64_t RowsAbreast(int64_t row_length) {
    return std::clamp<int64_t>(kWideRow / row_length, 1, kColumnBlock);
  }
  static bool IsSmall(int64_t rows, int64_t columns) {
    return rows <= kColumnBlock && columns <= kWideRow;
  }
  static int64_t BlockLength(AxisSplit split) {
    return split.inner == 1 ? kRowBlock : kColumnBlock * RowsAbreast(split.inner);
  }

  int64_t Bytes(int64_t elements) const { return elements * element_bytes_; }

  void ReduceBlocks(const std::byte* input, AxisSplit split, int64_t block_length,
                    std::byte* output) const {
    const double nanoseconds_each = combine_.nanoseconds_each / 2;
    if (split.inner == 1 ? split.length <= kRowBlock : IsSmall(split.length, split.inner)) {
      return ForEachSliceRange(split, nanoseconds_each, workspace_,
                               [&](int64_t first, auto slices) {
                                 reduce_slices_(input + Bytes(first * split.length * split.inner),
                                                slices, output + Bytes(first * split.inner));
                               });
    }
    ForEachBlock(split, block_length, nanoseconds_each, workspace_, [&](const AxisBlock& block) {
      const std::byte* from = input + Bytes(block.input);
      std::byte* to = output + Bytes(block.output);
      if (split.inner == 1) {
        reduce_slices_(from, {1, block.length, 1}, to);
      } else if (split.inner <= kWideRow / 2) {
        CombineShortRows(from, block.length, split.inner, to);
      } else {
        CombineRows(from, block.length, split.inner, block.columns, to);
      }
    });
  }

  void Combine(const std::byte* x, const std::byte* y, int64_t count, std::byte* output) const {
    combine_.run({.inputs = {x, y}, .output = output, .count = count});
  }

  void CombineRows(const std::byte* input, int64_t rows, int64_t stride, int64_t columns,
                   std::byte* output) const {
    if (rows == 1) std::memcpy(output, input, Bytes(columns));
    for (int64_t row = 1; row < rows; ++row) {
      Combine(row == 1 ? input : output, input + Bytes(row * stride), columns, output);
    }
  }

  // Combines wide rows that are each several short ones, and then the parts of the result.
  void CombineShortRows(const std::byte* input, int64_t rows, int64_t columns,
                        std::byte* output) const {
    alignas(Buffer::kAlignment) std::byte wide[kWideRow * sizeof(double)];
    const int64_t abreast = std::min(RowsAbreast(columns), rows);
    CombineRows(input, rows / abreast, abreast * columns, abreast * columns, wide);
    if (const int64_t left = rows % abreast; left > 0) {
      Combine(wide, input + Bytes((rows - left) * columns), left * columns, wide);
    }
    reduce_slices_(wide, {1, abreast, columns}, output);
  }

  const SliceReduction reduce_slices_;
  const MapLoop combine_;
  const int64_t element_bytes_;
  const Workspace& workspace_;
};

// Merges neighbouring axes of the set into the first of them, whose size grows to match.
Shape MergeAxes(Shape shape, AxisSet axes) {
  for (int axis = 0, first = -1; axis < shape.rank(); ++axis) {
    if (!axes[axis]) {
      if (shape[axis] != 1) first = -1;
    } else if (first < 0) {
      first = axis;
    } else {
      shape[first] *= std::exchange(shape[axis], 1);
    }
  }
  return shape;
}

// The longest axis goes first, since that leaves the least for the others.
Tensor ReduceAxes(BinaryFn fn, Tensor values, AxisSet axes, const Workspace& workspace) {
  const AxisReducer reducer(fn, values.dtype(), workspace);
  Shape shape = MergeAxes(values.shape(), axes);
  while (true) {
    int longest = -1;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (axes[axis] && shape[axis] > (longest < 0 ? 1 : shape[longest])) longest = axis;
    }
    if (longest < 0) return values;
    values = reducer.Reduce(std::move(values), AxisSplit::Of(shape, longest));
    shape[longest] = 1;
  }
}

// Casts to integers saturate and take NaN to zero, so a double can stand for every type here.
double ResultOfNothing(Reduction reduction) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  constexpr double kResults[] = {0, kNan, 1, -kInfinity, kInfinity, 1, 0};
  return kResults[static_cast<int>(reduction)];
}

DType AccumulatorType(Reduction reduction, DType dtype) {
  if (dtype == DType::kBool) return dtype;
  const DType wide = WideType(dtype);
  return reduction == Reduction::kMean && wide == DType::kInt32 ? DType::kInt64 : wide;
}

void DivideBy(int64_t count, Tensor& sums, const Workspace& workspace) {
  const Tensor divisor =
      CastTo(sums.dtype(), Tensor::Scalar(count, workspace.account()), workspace);
  Map(FindLoop(BinaryFn::kDiv, sums.dtype()), {&sums, &divisor}, sums, workspace);
}

}  // namespace

Tensor Reduce(Reduction reduction, const Tensor& input, AxisSet axes, const Shape& shape,
              const Workspace& workspace) {
  const DType dtype = input.dtype();
  if (input.size() == 0) {
    Tensor result = Tensor::Allocate(dtype, shape, workspace.account());
    const Tensor value = Tensor::Scalar(ResultOfNothing(reduction), workspace.account());
    Fill(CastTo(dtype, value, workspace), result, workspace);
    return result;
  }
  const int64_t count = input.size() / shape.num_elements();
  if (count == 1) return input.Reshaped(shape);
  Tensor totals =
      ReduceAxes(CombinerOf(reduction), CastTo(AccumulatorType(reduction, dtype), input, workspace),
                 axes, workspace);
  if (reduction == Reduction::kMean) DivideBy(count, totals, workspace);
  return CastTo(dtype, totals.Reshaped(shape), workspace);
}

}  // namespace graphd::kernels
