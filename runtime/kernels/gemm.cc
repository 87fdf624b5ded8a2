#include "runtime/kernels/gemm.h"

#include <algorithm>
#include <utility>

#include "runtime/kernels/gemm_tiles.h"

namespace graphd::kernels {
namespace {

// Multiply-adds below which setting up the vector loops costs more than they save.
constexpr int64_t kTinyWork = 128;
// Up to this many rows or columns, dot products beat transposing the other operand into panels.
constexpr int64_t kFewVectors = 8;
// The work between two checks for cancellation covers at most this much of a or b.
constexpr int64_t kDotBlockDepth = 16384;
constexpr int64_t kDotBlockElements = 1 << 19;
constexpr int64_t kBlockRows = 1024;

// Blocks are sized for the second-level cache, which feeds a tile as fast as it can multiply.
constexpr int64_t kCacheBudgetBytes = 384 << 10;
constexpr int64_t kBlockDepthBytes = 2048;
// An unpacked b is read a few long rows at a time, which the processor's prefetcher can follow.
constexpr int64_t kUnpackedBlockDepth = 16;
constexpr int64_t kUnpackedBlockColumns = 4096;
constexpr int64_t kMaxUnpackedRowTiles = 2;

constexpr int64_t DivideUp(int64_t count, int64_t step) { return (count + step - 1) / step; }
constexpr int64_t RoundUp(int64_t count, int64_t step) { return DivideUp(count, step) * step; }
// A step of at most `limit` that leaves no sliver at the end.
constexpr int64_t EvenStep(int64_t count, int64_t limit) {
  return count <= limit ? count : DivideUp(count, DivideUp(count, limit));
}

enum class Method { kPlainLoop, kDots, kTransposedDots, kTransposedTiles, kTiles };

template <class T>
Method ChooseMethod(const Product<T>& product, const GemmLoops<T>& loops) {
  if (product.depth <= kTinyWork / (product.rows * product.columns)) return Method::kPlainLoop;
  if (product.a.column_stride == 1 && product.b.row_stride == 1 && product.depth >= loops.lanes) {
    if (product.columns < product.rows && product.columns <= kFewVectors) {
      return Method::kTransposedDots;
    }
    if (product.rows <= kFewVectors) return Method::kDots;
  }
  const bool column_major_a = product.a.row_stride == 1 && product.c.row_stride == 1;
  return product.columns == 1 && column_major_a ? Method::kTransposedTiles : Method::kTiles;
}

template <class T>
Product<T> Transposed(const Product<T>& product) {
  return {product.columns,        product.depth,          product.rows,
          product.b.Transposed(), product.a.Transposed(), product.c.Transposed()};
}

template <class T>
Product<T> PartOf(const Product<T>& product, const Region& region) {
  return {region.rows,
          product.depth,
          region.columns,
          product.a.From(region.row, 0),
          product.b.From(0, region.column),
          product.c.From(region.row, region.column)};
}

template <class T>
void MultiplyInPlainLoop(const Product<T>& product) {
  for (int64_t i = 0; i < product.rows; ++i) {
    for (int64_t j = 0; j < product.columns; ++j) {
      T sum = 0;
      for (int64_t k = 0; k < product.depth; ++k) sum += product.a(i, k) * product.b(k, j);
      product.c(i, j) = sum;
    }
  }
}

// Streams b once, in the order of its memory.
template <class T>
void MultiplyByDots(const Product<T>& product, const GemmLoops<T>& loops,
                    const Workspace& workspace) {
  const int64_t depth_blocks = DivideUp(product.depth, kDotBlockDepth);
  const int64_t depth_step = product.depth / depth_blocks;
  // Several passes over a block find it in the cache.
  const int64_t elements =
      product.rows <= loops.dot_rows ? kDotBlockElements : kCacheBudgetBytes / 16 / sizeof(T);
  const int64_t column_step = RoundUp(DivideUp(elements, depth_step), kDotColumns);
  for (int64_t j = 0; j < product.columns; j += column_step) {
    for (int64_t block = 0; block < depth_blocks; ++block) {
      if (j > 0 || block > 0) workspace.CheckCancelled();
      const int64_t k = block * depth_step;
      const int64_t depth = block + 1 < depth_blocks ? depth_step : product.depth - k;
      for (int64_t i = 0; i < product.rows; i += loops.dot_rows) {
        const int64_t rows = std::min<int64_t>(loops.dot_rows, product.rows - i);
        loops.dots[rows - 1]({rows, depth, std::min(column_step, product.columns - j),
                              product.a.From(i, k), product.b.From(k, j), product.c.From(i, j)},
                             block > 0);
      }
    }
  }
}

// A narrow b gets narrow panels.
template <class T>
int64_t PackedWidth(int64_t columns, const GemmLoops<T>& loops) {
  return std::min(loops.panel_width(), RoundUp(columns, loops.lanes));
}

// Cuts a product into blocks that fit the cache, and those into tiles that fit the registers.
template <class T>
class TiledProduct {
 public:
  TiledProduct(const Product<T>& product, const GemmLoops<T>& loops, const Workspace& workspace,
               RegionCallback finished)
      : product_(product), loops_(loops), workspace_(workspace), finished_(finished) {}

  void Run(const Region& region) {
    if (product_.packed_b != nullptr) return RunPrepacked(region);
    if (product_.b.column_stride != 1 || region.rows > kMaxUnpackedRowTiles * loops_.tile_rows) {
      return RunPacking(region);
    }
    // Tiles read whole vectors, so a ragged edge must be packed.
    const int64_t edge =
        region.columns % loops_.lanes == 0 ? 0 : region.columns % loops_.panel_width();
    const int64_t whole = region.columns - edge;
    if (whole > 0) RunUnpacked({region.row, region.column, region.rows, whole});
    if (edge > 0) RunPacking({region.row, region.column + whole, region.rows, edge});
  }

 private:
  // A stretch of the depth for a region of the result.
  struct Block {
    Region region;
    int64_t k;
    int64_t depth;
  };
  // Where a block's tiles find b.
  struct Panels {
    const T* data;
    int64_t row_stride;
    int64_t panel_stride;
    int64_t prefetch_distance = 0;  // From a panel to its successor in the next block.
  };

  int64_t DepthStep() const { return EvenStep(product_.depth, kBlockDepthBytes / sizeof(T)); }
  int64_t ColumnsInCache() const {
    const int64_t panel_bytes = DepthStep() * loops_.panel_width() * sizeof(T);
    return std::min<int64_t>(kCacheBudgetBytes / panel_bytes, 16) * loops_.panel_width();
  }

  void RunPrepacked(const Region& region) {
    // While a stays in the cache, single panels make b one stream from memory.
    const bool small_a = region.rows * DepthStep() <= kCacheBudgetBytes / int64_t{sizeof(T)};
    const int64_t column_step = small_a ? loops_.panel_width() : ColumnsInCache();
    const int64_t width = PackedWidth(product_.columns, loops_);
    ForEachBlock(region, column_step, DepthStep(), [&](const Block& block) {
      const bool last = block.k + block.depth == product_.depth;
      return Panels{product_.packed_b + block.region.column * product_.depth + block.k * width,
                    width, width * product_.depth,
                    last ? column_step * product_.depth - block.k * width : block.depth * width};
    });
  }

  void RunPacking(const Region& region) {
    const int64_t width = PackedWidth(region.columns, loops_);
    const int64_t column_step = std::min(ColumnsInCache(), RoundUp(region.columns, width));
    alignas(Buffer::kAlignment) T on_stack[(16 << 10) / sizeof(T)];
    const int64_t size = column_step * DepthStep();
    std::optional<Buffer> on_heap;
    if (size > std::ssize(on_stack)) on_heap.emplace(size * sizeof(T), workspace_.account());
    T* const panels = on_heap ? on_heap->as<T>() : on_stack;
    ForEachBlock(region, column_step, DepthStep(), [&](const Block& block) {
      loops_.pack(product_.b.From(block.k, block.region.column), block.depth, block.region.columns,
                  width, panels);
      return Panels{panels, width, width * block.depth};
    });
  }

  void RunUnpacked(const Region& region) {
    const bool one_panel = region.columns <= loops_.panel_width();
    const int64_t depth_step = one_panel ? DepthStep() : kUnpackedBlockDepth;
    ForEachBlock(region, kUnpackedBlockColumns, depth_step, [&](const Block& block) {
      return Panels{&product_.b(block.k, block.region.column), product_.b.row_stride,
                    loops_.panel_width()};
    });
  }

  void ForEachBlock(const Region& region, int64_t column_step, int64_t depth_step,
                    absl::FunctionRef<Panels(const Block&)> panels_of) {
    const int64_t row_step = EvenStep(region.rows, kBlockRows);
    for (int64_t i = 0; i < region.rows; i += row_step) {
      for (int64_t j = 0; j < region.columns; j += column_step) {
        const Region part{region.row + i, region.column + j, std::min(row_step, region.rows - i),
                          std::min(column_step, region.columns - j)};
        for (int64_t k = 0; k < product_.depth; k += depth_step) {
          if (i + j + k > 0) workspace_.CheckCancelled();
          const Block block{part, k, std::min(depth_step, product_.depth - k)};
          MultiplyBlock(block, panels_of(block));
        }
      }
    }
  }

  void MultiplyBlock(const Block& block, const Panels& panels) {
    const Region& region = block.region;
    const int64_t strips = DivideUp(region.rows, loops_.tile_rows);
    // Each strip prefetches its share of the next block.
    const int64_t share =
        panels.prefetch_distance == 0
            ? 0
            : std::min<int64_t>(64, DivideUp(panels.row_stride * sizeof(T), strips));
    const int64_t short_rows = region.rows / strips;
    const int64_t tall_strips = region.rows % strips;
    Region strip = region;
    for (int64_t s = 0; s < strips; ++s, strip.row += strip.rows) {
      strip.rows = short_rows + (s < tall_strips ? 1 : 0);
      const int64_t ahead = panels.prefetch_distance * sizeof(T) + s * share * block.depth;
      MultiplyStrip({strip, block.k, block.depth}, panels, ahead, share);
      if (finished_ && block.k + block.depth == product_.depth) (*finished_)(strip);
    }
  }

  void MultiplyStrip(const Block& block, const Panels& panels, int64_t prefetch_bytes_ahead,
                     int64_t prefetch_stride) {
    const Region& strip = block.region;
    Tile<T> tile{.depth = block.depth,
                 .a = product_.a.From(strip.row, block.k),
                 .b = panels.data,
                 .b_stride = panels.row_stride,
                 .c = &product_.c(strip.row, strip.column),
                 .c_stride = product_.c.row_stride,
                 .accumulate = block.k > 0,
                 .upcoming_stride = prefetch_stride};
    const int64_t width = loops_.panel_width();
    for (int64_t left = strip.columns; left > 0; left -= width) {
      tile.upcoming = reinterpret_cast<uintptr_t>(tile.b) + prefetch_bytes_ahead;
      if (left < width) return MultiplyLastTile(tile, strip.rows, left);
      loops_.tile[strip.rows - 1][loops_.tile_vectors - 1](tile);
      tile.b += panels.panel_stride;
      tile.c += width;
    }
  }

  void MultiplyLastTile(Tile<T>& tile, int64_t rows, int64_t columns) {
    const int64_t vectors = DivideUp(columns, loops_.lanes);
    const auto multiply = loops_.tile[rows - 1][vectors - 1];
    if (columns == vectors * loops_.lanes) return multiply(tile);

    alignas(Buffer::kAlignment) T padded[kMaxTileRows][kMaxTileRowBytes / sizeof(T)];
    const Matrix<T> c{std::exchange(tile.c, padded[0]),
                      std::exchange(tile.c_stride, std::ssize(padded[0]))};
    const bool accumulate = std::exchange(tile.accumulate, false);
    multiply(tile);
    for (int64_t i = 0; i < rows; ++i) {
      if (!accumulate) {
        std::copy_n(padded[i], columns, &c(i, 0));
      } else {
        for (int64_t j = 0; j < columns; ++j) c(i, j) += padded[i][j];
      }
    }
  }

  const Product<T>& product_;
  const GemmLoops<T>& loops_;
  const Workspace& workspace_;
  const RegionCallback finished_;
};

}  // namespace

template <class T>
void Gemm<T>::Run(const Product<T>& product, const Region& region, const Workspace& workspace,
                  RegionCallback finished) {
  const GemmLoops<T>& loops = BestGemmLoops<T>();
  switch (ChooseMethod(product, loops)) {
    case Method::kTiles:
      return TiledProduct<T>(product, loops, workspace, finished).Run(region);
    case Method::kTransposedTiles:
      TiledProduct<T>(Transposed(PartOf(product, region)), loops, workspace, std::nullopt)
          .Run({0, 0, 1, region.rows});
      break;
    case Method::kDots:
      MultiplyByDots(PartOf(product, region), loops, workspace);
      break;
    case Method::kTransposedDots:
      MultiplyByDots(Transposed(PartOf(product, region)), loops, workspace);
      break;
    case Method::kPlainLoop:
      MultiplyInPlainLoop(PartOf(product, region));
      break;
  }
  if (finished) (*finished)(region);
}

template <class T>
int64_t Gemm<T>::PanelWidth() {
  return BestGemmLoops<T>().panel_width();
}

template <class T>
bool Gemm<T>::GainsFromPacking(const Product<T>& product) {
  return ChooseMethod(product, BestGemmLoops<T>()) == Method::kTiles;
}

template <class T>
int64_t Gemm<T>::PackedBytes(const Product<T>& product) {
  const int64_t width = PackedWidth(product.columns, BestGemmLoops<T>());
  return RoundUp(product.columns, width) * product.depth * sizeof(T);
}

template <class T>
void Gemm<T>::PackB(const Product<T>& product, T* packed, const Workspace& workspace) {
  const GemmLoops<T>& loops = BestGemmLoops<T>();
  const int64_t width = PackedWidth(product.columns, loops);
  workspace.ForEachRange(product.columns, 0.3 * product.depth, width, [&](int64_t j, int64_t end) {
    loops.pack(product.b.From(0, j), product.depth, end - j, width, packed + j * product.depth);
  });
}

template struct Gemm<float>;
template struct Gemm<double>;
template struct Gemm<uint32_t>;
template struct Gemm<uint64_t>;

}  // namespace graphd::kernels
