#pragma once

#include <algorithm>
#include <cstdint>

#include "runtime/core/shape.h"
#include "runtime/kernels/workspace.h"

namespace graphd::kernels {

// A dense tensor seen as [outer, length, inner], with the axis of interest in the middle.
struct AxisSplit {
  static AxisSplit Of(const Shape& shape, int axis) {
    AxisSplit split{1, shape[axis], 1};
    for (int i = 0; i < axis; ++i) split.outer *= shape[i];
    for (int i = axis + 1; i < shape.rank(); ++i) split.inner *= shape[i];
    return split;
  }

  int64_t NumBlocks(int64_t block_length) const { return (length - 1) / block_length + 1; }

  int64_t outer;
  int64_t length;
  int64_t inner;
};

// Some neighbouring columns of one of the outer slices, over one stretch of the middle axis.
struct AxisBlock {
  int64_t input;   // The offset of the first element.
  int64_t output;  // The offset in a tensor of [outer, blocks, inner].
  int64_t first;   // The position on the middle axis.
  int64_t length;
  int64_t columns;
};

// The most columns in a block: a row of them stays in the first cache.
inline constexpr int64_t kMaxBlockColumns = 1024;

// Covers a tensor with calls of `body(first, slices)` on whole outer slices, across threads.
template <class Body>
void ForEachSliceRange(AxisSplit split, double nanoseconds_each, const Workspace& workspace,
                       Body body) {
  const double per_slice = 2 + nanoseconds_each * static_cast<double>(split.length * split.inner);
  workspace.ForEachRange(split.outer, per_slice, 1, [&](int64_t begin, int64_t end) {
    body(begin, AxisSplit{end - begin, split.length, split.inner});
  });
}

// Covers a tensor that is not empty with blocks, across threads. Each task calls `start()` once,
// and what that returns for each of its blocks.
template <class Start>
void ForEachBlockOfTasks(AxisSplit split, int64_t block_length, double nanoseconds_each,
                         const Workspace& workspace, Start start,
                         int64_t most_columns = kMaxBlockColumns) {
  const int64_t blocks = split.NumBlocks(block_length);
  const int64_t strips = (split.inner - 1) / most_columns + 1;
  const double elements = static_cast<double>(std::min(block_length, split.length)) *
                          static_cast<double>(std::min(most_columns, split.inner));
  const auto cover = [&](int64_t begin, int64_t end) {
    auto body = start();
    int64_t strip = begin % strips;
    int64_t block = begin / strips % blocks;
    int64_t slice = begin / strips / blocks;
    for (int64_t i = begin; i < end; ++i) {
      const int64_t first = block * block_length;
      const int64_t column = strip * most_columns;
      body(AxisBlock{.input = (slice * split.length + first) * split.inner + column,
                     .output = (slice * blocks + block) * split.inner + column,
                     .first = first,
                     .length = std::min(block_length, split.length - first),
                     .columns = std::min(most_columns, split.inner - column)});
      if (++strip < strips) continue;
      strip = 0;
      if (++block < blocks) continue;
      block = 0;
      ++slice;
    }
  };
  constexpr double kNanosecondsPerBlock = 5;
  workspace.ForEachRange(split.outer * blocks * strips,
                         kNanosecondsPerBlock + elements * nanoseconds_each, 1, cover);
}

template <class Body>
void ForEachBlock(AxisSplit split, int64_t block_length, double nanoseconds_each,
                  const Workspace& workspace, Body body, int64_t most_columns = kMaxBlockColumns) {
  ForEachBlockOfTasks(
      split, block_length, nanoseconds_each, workspace, [&] { return body; }, most_columns);
}

}  // namespace graphd::kernels
