#include "runtime/kernels/reductions/reduce_axis.h"

#include <algorithm>

#include "runtime/kernels/reductions/reduce_loops.h"

namespace graphd::kernels {
namespace {

// The most elements of a row, and the most rows of a column, that go into one running total.
constexpr int64_t kRowBlock = Elements::kLongestPiece;
constexpr int64_t kColumnBlock = 64;
// Rows that are shorter than this are laid side by side, to fill the vectors.
constexpr int64_t kWideRow = 256;
// More long rows at once would be too many streams for the prefetcher.
constexpr int64_t kMostRowsAtOnce = 8;

int64_t RowsAbreast(int64_t row_length) {
  return std::clamp<int64_t>(kWideRow / row_length, 1, kColumnBlock);
}

int64_t BlockLength(AxisSplit split) {
  return split.inner == 1 ? kRowBlock : kColumnBlock * RowsAbreast(split.inner);
}

bool SlicesAreSmall(AxisSplit split) {
  return split.length * split.inner <= Elements::kLongestPiece &&
         (split.inner == 1 || split.length <= kColumnBlock);
}

// One task's part in a round.
class BlockReducer {
 public:
  BlockReducer(ReductionLoops loops, const Elements& elements, AxisSplit split, std::byte* totals)
      : loops_(loops),
        split_(split),
        element_bytes_(static_cast<int64_t>(SizeOf(elements.dtype()))),
        in_place_(elements.in_place()),
        totals_(totals),
        reader_(elements) {}

  void ReduceSmallSlices(int64_t begin, int64_t end) {
    const int64_t size = split_.length * split_.inner;
    const int64_t most = in_place_ ? end - begin : Elements::kLongestPiece / size;
    for (int64_t first = begin; first < end; first += most) {
      const int64_t count = std::min(most, end - first);
      loops_.reduce_slices(reader_.Read(first * size, count * size),
                           {count, split_.length, split_.inner},
                           totals_ + Bytes(first * split_.inner));
    }
  }

  void operator()(const AxisBlock& block) {
    std::byte* const to = totals_ + Bytes(block.output);
    if (split_.inner == 1) {
      loops_.reduce_slices(reader_.Read(block.input, block.length), {1, block.length, 1}, to);
    } else if (split_.inner <= kWideRow / 2) {
      CombineShortRows(block.input, block.length, to);
    } else {
      CombineRows(block.input, block.length, split_.inner, block.columns, to);
    }
  }

 private:
  int64_t Bytes(int64_t elements) const { return elements * element_bytes_; }

  void CombineRows(int64_t first, int64_t rows, int64_t stride, int64_t columns,
                   std::byte* totals) {
    const int64_t in_a_piece = stride == columns ? Elements::kLongestPiece / columns : 1;
    const int64_t most = in_place_ ? std::max(in_a_piece, kMostRowsAtOnce) : in_a_piece;
    for (int64_t row = 0; row < rows; row += most) {
      const int64_t count = std::min(most, rows - row);
      const std::byte* piece = reader_.Read(first + row * stride, (count - 1) * stride + columns);
      if (row == 0) {
        loops_.combine_rows(piece, piece + Bytes(stride), count - 1, stride, columns, totals);
      } else {
        loops_.combine_rows(totals, piece, count, stride, columns, totals);
      }
    }
  }

  // Combines wide rows that are each several short ones, and then the parts of the result.
  void CombineShortRows(int64_t first, int64_t rows, std::byte* totals) {
    alignas(Buffer::kAlignment) std::byte wide[kWideRow * sizeof(double)];
    const int64_t columns = split_.inner;
    const int64_t abreast = std::min(RowsAbreast(columns), rows);
    CombineRows(first, rows / abreast, abreast * columns, abreast * columns, wide);
    if (const int64_t left = rows % abreast * columns; left > 0) {
      loops_.combine_rows(wide, reader_.Read(first + rows * columns - left, left), 1, 0, left,
                          wide);
    }
    loops_.reduce_slices(wide, {1, abreast, columns}, totals);
  }

  const ReductionLoops loops_;
  const AxisSplit split_;
  const int64_t element_bytes_;
  const bool in_place_;
  std::byte* const totals_;
  Elements::Reader reader_;
};

}  // namespace

Tensor ReduceAxis(BinaryFn fn, const Elements& elements, AxisSplit split,
                  const Workspace& workspace) {
  const ReductionLoops loops = FindReductionLoops(fn, elements.dtype());
  const int64_t blocks = split.NumBlocks(BlockLength(split));
  Tensor totals =
      Tensor::Allocate(elements.dtype(), {split.outer * blocks * split.inner}, workspace.account());
  const auto start = [&] { return BlockReducer(loops, elements, split, totals.mutable_data()); };
  if (SlicesAreSmall(split)) {
    ForEachSliceRange(split, elements.nanoseconds_each(), workspace,
                      [&](int64_t first, AxisSplit slices) {
                        start().ReduceSmallSlices(first, first + slices.outer);
                      });
  } else {
    ForEachBlockOfTasks(split, BlockLength(split), elements.nanoseconds_each(), workspace, start);
  }
  if (blocks == 1) return totals;
  return ReduceAxis(fn, Elements(totals, totals.dtype()), {split.outer, blocks, split.inner},
                    workspace);
}

}  // namespace graphd::kernels
