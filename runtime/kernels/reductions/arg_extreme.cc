#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/reductions/axis_split.h"
#include "runtime/kernels/reductions/reduce.h"
#include "runtime/kernels/reductions/reduce_loops.h"

namespace graphd::kernels {
namespace {

// A row is read twice, so a block of it should stay in the cache.
constexpr int64_t kRowBlock = 4096;
constexpr int64_t kColumnBlock = 512;
constexpr double kNanosecondsEach = 0.1;

// Chooses among the winners of the blocks, whose positions lie in [outer, blocks, inner].
template <class T>
void ChooseWinners(bool largest, const T* input, AxisSplit split, int64_t blocks,
                   const int64_t* winners, int64_t* positions, const Workspace& workspace) {
  const auto choose = [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t slice = i / split.inner;
      const int64_t column = i % split.inner;
      T best = largest ? Worst<T, true>() : Worst<T, false>();
      positions[i] = 0;
      for (int64_t block = 0; block < blocks; ++block) {
        const int64_t position = winners[(slice * blocks + block) * split.inner + column];
        const T value = input[(slice * split.length + position) * split.inner + column];
        if (largest ? value > best : value < best) {
          best = value;
          positions[i] = position;
        }
      }
    }
  };
  workspace.ForEachRange(split.outer * split.inner, 5 * static_cast<double>(blocks), 8, choose);
}

}  // namespace

void ArgExtreme(bool largest, const Tensor& input, int axis, Tensor& positions,
                const Workspace& workspace) {
  const ExtremeSearch search = FindExtremeSearch(largest, input.dtype());
  const AxisSplit split = AxisSplit::Of(input.shape(), axis);
  const auto element = [&](int64_t offset) {
    return input.data() + offset * SizeOf(input.dtype());
  };
  if (split.inner == 1 && split.length <= kRowBlock) {
    return ForEachSliceRange(
        split, kNanosecondsEach, workspace, [&](int64_t first, AxisSplit rows) {
          search(element(first * split.length), rows, 1, positions.mutable_data<int64_t>() + first);
        });
  }
  const int64_t block_length = split.inner == 1 ? kRowBlock : kColumnBlock;
  const int64_t blocks = split.NumBlocks(block_length);
  Tensor winners = blocks == 1 ? positions
                               : Tensor::Allocate(DType::kInt64, {positions.size(), blocks},
                                                  workspace.account());
  ForEachBlock(split, block_length, kNanosecondsEach, workspace, [&](const AxisBlock& block) {
    int64_t* found = winners.mutable_data<int64_t>() + block.output;
    search(element(block.input), {1, block.length, split.inner}, block.columns, found);
    for (int64_t i = 0; block.first > 0 && i < block.columns; ++i) found[i] += block.first;
  });
  if (blocks == 1) return;
  DispatchWide(input.dtype(), [&]<class T>(T) {
    ChooseWinners(largest, input.data<T>(), split, blocks, winners.data<int64_t>(),
                  positions.mutable_data<int64_t>(), workspace);
  });
}

}  // namespace graphd::kernels
