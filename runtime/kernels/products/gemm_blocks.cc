#include "runtime/kernels/products/gemm_blocks.h"

#include <algorithm>
#include <utility>

#include "runtime/kernels/read_ahead.h"

namespace graphd::kernels {
namespace {

// Blocks are sized for the second-level cache, which feeds a tile as fast as it can multiply. So
// they are deep: at a quarter of this depth, starting and storing tiles costs 2% more.
constexpr int64_t kCacheBudgetBytes = 384 << 10;
constexpr int64_t kBlockDepthBytes = 4096;
// Bounds the work between two checks for cancellation.
constexpr int64_t kBlockRows = 1024;
constexpr int64_t kDistantRows = 4096;
// A b that is read only once is read in slabs of long rows, which suits main memory.
constexpr int64_t kSlabDepth = 128;
constexpr int64_t kSlabPanels = 64;
constexpr int64_t kStreamAheadBytes = 4096;
constexpr int64_t kStackScratchBytes = 16 << 10;

// Tiles write whole vectors, so the last one of a ragged strip goes by way of the stack.
template <class T>
void MultiplyRaggedTile(void (*multiply)(const Tile<T>&), Tile<T>& tile, int64_t rows,
                        int64_t columns) {
  alignas(Buffer::kAlignment) T padded[kMaxTileRows][kMaxTileRowBytes / sizeof(T)];
  const Matrix<T> c{std::exchange(tile.c, padded[0]),
                    std::exchange(tile.c_stride, std::ssize(padded[0]))};
  const bool accumulate = std::exchange(tile.accumulate, false);
  multiply(tile);
  for (int64_t i = 0; i < rows; ++i) {
    if (accumulate) {
      for (int64_t j = 0; j < columns; ++j) c(i, j) += padded[i][j];
    } else {
      std::copy_n(padded[i], columns, &c(i, 0));
    }
  }
}

}  // namespace

// A stretch of the depth, for a region of the result.
template <class T>
struct BlockedProduct<T>::Block : Region {
  int64_t k;
  int64_t depth;
};

// Where the tiles of a strip find b.
template <class T>
struct BlockedProduct<T>::Panels {
  const T* data;
  int64_t row_stride;
  int64_t panel_stride;
};

// What the tiles of a strip prefetch: `panels` from `offset` elements on, `row_stride` at a step.
template <class T>
struct BlockedProduct<T>::Lookahead {
  Panels panels;
  int64_t offset = 0;
  int64_t row_stride = 0;
};

template <class T>
void BlockedProduct<T>::Run(const Region& region) const {
  if (product_.packed_b != nullptr) return RunPrepacked(region);
  // Tiles read whole vectors, so a ragged edge or a b with scattered rows is packed for them.
  int64_t whole = product_.b.column_stride == 1 ? region.columns : 0;
  if (whole % loops_.lanes != 0) whole -= whole % loops_.panel_width();
  const Region bulk{region.row, region.column, region.rows, whole};
  if (whole > 0) region.rows <= loops_.tile_rows ? RunUnpacked(bulk) : RunPacking(bulk, true);
  if (whole < region.columns) {
    RunPacking({region.row, region.column + whole, region.rows, region.columns - whole}, false);
  }
}

// Weights come from main memory, so each strip prefetches its share of the next block. A lone strip
// prefetches a little way ahead of itself; but with one row, or weights that are in the cache, the
// loads themselves go as fast as they can, and prefetches only get in their way.
template <class T>
void BlockedProduct<T>::RunPrepacked(const Region& region) const {
  const int64_t column_step = ColumnStep(region);
  const int64_t width = loops_.PackedWidth(product_.columns);
  const int64_t share = DivideUp(width, DivideUp(region.rows, loops_.tile_rows));
  const bool lone_strip = region.rows <= loops_.tile_rows;
  const bool cached =
      region.rows > 2 * loops_.tile_rows ||
      NoteReading(product_.packed_b, product_.packed_b + region.column * product_.depth,
                  region.columns * product_.depth * sizeof(T));
  const int64_t ahead_stride = cached || region.rows == 1 ? 0 : width;
  ForEachBlock(region, column_step, DepthStep(), [&](const Block& block) {
    const Panels packed{product_.packed_b + block.column * product_.depth + block.k * width, width,
                        width * product_.depth};
    if (lone_strip)
      return MultiplyStrip(block, packed, {packed, kStreamAheadBytes / sizeof(T), ahead_stride});
    const bool deepest = block.k + block.depth == product_.depth;
    const int64_t next =
        deepest ? column_step * product_.depth - block.k * width : block.depth * width;
    ForEachStrip(block, [&](const Block& strip, int64_t index) {
      MultiplyStrip(strip, packed, {packed, next + index * share * block.depth, share});
    });
  });
}

template <class T>
void BlockedProduct<T>::RunUnpacked(const Region& region) const {
  const int64_t width = loops_.panel_width();
  ForEachBlock(region, kSlabPanels * width, kSlabDepth, [&](const Block& block) {
    const Panels b = Unpacked(block);
    MultiplyStrip(block, b, {b, width, b.row_stride});
  });
}

// Where it can, the first strip of a block packs b as it multiplies, which hides the copy; the
// last strip prefetches the next block.
template <class T>
void BlockedProduct<T>::RunPacking(const Region& region, bool in_first_strip) const {
  constexpr int64_t kRowsAhead = 4;
  const int64_t width = loops_.PackedWidth(region.columns);
  const int64_t column_step = std::min(ColumnStep(region), RoundUp(region.columns, width));
  const int64_t bytes = column_step * DepthStep() * sizeof(T);
  alignas(Buffer::kAlignment) T on_stack[kStackScratchBytes / sizeof(T)];
  std::optional<Buffer> on_heap;
  if (bytes > kStackScratchBytes) on_heap.emplace(bytes, workspace_.account());
  T* const scratch = on_heap ? on_heap->as<T>() : on_stack;

  ForEachBlock(region, column_step, DepthStep(), [&](const Block& block) {
    const Panels packed{scratch, width, width * block.depth};
    const Panels b = Unpacked(block);
    const bool deepest = block.k + block.depth == product_.depth;
    const int64_t next =
        deepest ? column_step - block.k * b.row_stride : block.depth * b.row_stride;
    if (!in_first_strip) {
      loops_.pack(product_.b.From(block.k, block.column), block.depth, block.columns, width,
                  scratch);
    }
    ForEachStrip(block, [&](const Block& strip, int64_t index) {
      if (in_first_strip && index == 0) {
        MultiplyStrip(strip, b, {b, kRowsAhead * b.row_stride, b.row_stride}, {scratch, width});
      } else if (in_first_strip && strip.row + strip.rows == block.row + block.rows) {
        MultiplyStrip(strip, packed, {b, next, b.row_stride});
      } else {
        MultiplyStrip(strip, packed, {packed});
      }
    });
  });
}

template <class T>
int64_t BlockedProduct<T>::DepthStep() const {
  return EvenStep(product_.depth, kBlockDepthBytes / sizeof(T));
}

// Wide blocks read a less often. But nothing prefetches the first block, so it must be small beside
// the work on it; and while a stays in the cache, so must the next block.
template <class T>
int64_t BlockedProduct<T>::ColumnStep(const Region& region) const {
  constexpr int64_t kBytesPerRow = 1536;
  const int64_t depth_bytes = DepthStep() * sizeof(T);
  const bool a_stays = region.rows * depth_bytes <= kCacheBudgetBytes;
  const int64_t bytes =
      a_stays ? std::min(region.rows * kBytesPerRow, kCacheBudgetBytes / 2) : kCacheBudgetBytes;
  const int64_t width = loops_.panel_width();
  return std::clamp<int64_t>(bytes / (depth_bytes * width), 1, kSlabPanels) * width;
}

template <class T>
auto BlockedProduct<T>::Unpacked(const Block& block) const -> Panels {
  return {&product_.b(block.k, block.column), product_.b.row_stride, loops_.panel_width()};
}

template <class T>
void BlockedProduct<T>::ForEachBlock(const Region& region, int64_t column_step, int64_t depth_step,
                                     absl::FunctionRef<void(const Block&)> visit) const {
  const int64_t row_step = EvenStep(region.rows, kBlockRows);
  for (int64_t i = 0; i < region.rows; i += row_step) {
    for (int64_t j = 0; j < region.columns; j += column_step) {
      const Region part{region.row + i, region.column + j, std::min(row_step, region.rows - i),
                        std::min(column_step, region.columns - j)};
      for (int64_t k = 0; k < product_.depth; k += depth_step) {
        if (i + j + k > 0) workspace_.CheckCancelled();
        visit({part, k, std::min(depth_step, product_.depth - k)});
      }
    }
  }
}

// The strips are of nearly equal height, since a low one runs below full speed.
template <class T>
template <class Visitor>
void BlockedProduct<T>::ForEachStrip(const Block& block, Visitor visit) const {
  const int64_t count = DivideUp(block.rows, loops_.tile_rows);
  const int64_t least_rows = block.rows / count;
  const int64_t taller = block.rows % count;
  // Rows this far apart may each touch a fresh page, which takes longer than multiplying them.
  const bool touches_pages = block.k == 0 && product_.c.row_stride >= kDistantRows;
  Block strip = block;
  for (int64_t index = 0; index < count; ++index, strip.row += strip.rows) {
    if (touches_pages && index > 0) workspace_.CheckCancelled();
    strip.rows = least_rows + (index < taller ? 1 : 0);
    visit(strip, index);
  }
}

template <class T>
void BlockedProduct<T>::MultiplyStrip(const Block& strip, const Panels& b,
                                      const Lookahead& lookahead, Matrix<T> copy) const {
  constexpr auto kSize = static_cast<int64_t>(sizeof(T));
  const int64_t width = loops_.panel_width();
  Tile<T> tile{
      .depth = strip.depth,
      .a = product_.a.From(strip.row, strip.k),
      .b = b.data,
      .b_stride = b.row_stride,
      .c = &product_.c(strip.row, strip.column),
      .c_stride = product_.c.row_stride,
      .accumulate = product_.accumulate || strip.k > 0,
      .upcoming = reinterpret_cast<uintptr_t>(lookahead.panels.data) + lookahead.offset * kSize,
      .upcoming_stride = lookahead.row_stride * kSize,
      .copy = copy.data,
      .copy_stride = copy.row_stride};
  const bool fetches = copy.data != nullptr || std::abs(tile.upcoming_stride) > kCacheLineBytes;
  const bool claims = strip.k == 0 && workspace_.threads() > 1;
  const auto& tiles = (fetches ? loops_.fetching_tile : loops_.tile)[strip.rows - 1];
  if (claims)
    PrefetchForWriting<T>({tile.c, tile.c_stride}, strip.rows, std::min(strip.columns, width));
  for (int64_t left = strip.columns;; left -= width) {
    // A tile ahead, since a shallow one is done before its own lines have come.
    if (claims)
      PrefetchForWriting<T>({tile.c + width, tile.c_stride}, strip.rows,
                            std::min(left - width, width));
    if (left >= width) {
      tiles[loops_.tile_vectors - 1](tile);
    } else if (const auto multiply = tiles[(left - 1) / loops_.lanes]; left % loops_.lanes == 0) {
      multiply(tile);
    } else {
      MultiplyRaggedTile(multiply, tile, strip.rows, left);
    }
    if (left <= width) break;
    tile.b += b.panel_stride;
    tile.c += width;
    tile.upcoming += lookahead.panels.panel_stride * kSize;
    if (copy.data != nullptr) tile.copy += width * strip.depth;
  }
  if (finished_ && strip.k + strip.depth == product_.depth) (*finished_)(strip);
}

template class BlockedProduct<float>;
template class BlockedProduct<double>;
template class BlockedProduct<uint32_t>;
template class BlockedProduct<uint64_t>;

}  // namespace graphd::kernels
