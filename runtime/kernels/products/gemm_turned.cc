#include "runtime/kernels/products/gemm_turned.h"

namespace graphd::kernels {
namespace {

// Of a block of a, which stays in the second-level cache.
constexpr int64_t kBlockBytes = 384 << 10;
constexpr int64_t kColumnsBetweenChecks = 1024;

// Columns [first, first + count) of c, from a block whose a is packed in `panels`.
template <class T>
void MultiplyColumns(const Product<T>& block, int64_t first, int64_t count, const T* panels,
                     const GemmLoops<T>& loops) {
  const int64_t width = loops.PackedWidth(block.rows);
  alignas(Buffer::kAlignment) T turned[kMaxTileRows][kMaxTileRowBytes / sizeof(T)];
  Tile<T> tile{.depth = block.depth,
               .a = block.b.Transposed().From(first, 0),
               .b = panels,
               .b_stride = width,
               .c = turned[0],
               .c_stride = std::ssize(turned[0]),
               .upcoming = reinterpret_cast<uintptr_t>(&block.b(0, first)) +
                           count * block.b.column_stride * sizeof(T),
               .upcoming_stride = count * static_cast<int64_t>(sizeof(T))};
  for (int64_t row = 0; row < block.rows; row += width, tile.b += width * block.depth) {
    const int64_t rows = std::min(width, block.rows - row);
    loops.tile[count - 1][(rows - 1) / loops.lanes](tile);
    for (int64_t i = 0; i < rows; ++i) {
      T* const c = &block.c(row + i, first);
      for (int64_t j = 0; j < count; ++j)
        c[j] = block.accumulate ? c[j] + turned[j][i] : turned[j][i];
    }
  }
}

}  // namespace

template <class T>
void MultiplyTurned(const Product<T>& product, const GemmLoops<T>& loops,
                    const Workspace& workspace) {
  const int64_t width = loops.PackedWidth(product.rows);
  const int64_t row_bytes = RoundUp(product.rows, width) * sizeof(T);
  const int64_t depth_step =
      DivideUp(product.depth, DivideUp(product.depth, kBlockBytes / row_bytes));
  const Buffer panels = workspace.Scratch(depth_step * row_bytes);
  for (int64_t k = 0; k < product.depth; k += depth_step) {
    const Product<T> block{product.rows,
                           std::min(depth_step, product.depth - k),
                           product.columns,
                           product.a.From(0, k),
                           product.b.From(k, 0),
                           product.c,
                           product.accumulate || k > 0};
    loops.pack(block.a.Transposed(), block.depth, block.rows, width, panels.as<T>());
    for (int64_t j = 0; j < block.columns; j += loops.tile_rows) {
      if (j % kColumnsBetweenChecks < loops.tile_rows) workspace.CheckCancelled();
      MultiplyColumns(block, j, std::min<int64_t>(loops.tile_rows, block.columns - j),
                      panels.as<T>(), loops);
    }
  }
}

template void MultiplyTurned(const Product<float>&, const GemmLoops<float>&, const Workspace&);
template void MultiplyTurned(const Product<double>&, const GemmLoops<double>&, const Workspace&);
template void MultiplyTurned(const Product<uint32_t>&, const GemmLoops<uint32_t>&,
                             const Workspace&);
template void MultiplyTurned(const Product<uint64_t>&, const GemmLoops<uint64_t>&,
                             const Workspace&);

}  // namespace graphd::kernels
