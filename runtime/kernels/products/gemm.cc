#include "runtime/kernels/products/gemm.h"

#include <algorithm>

#include "runtime/kernels/pacer.h"
#include "runtime/kernels/products/gemm_blocks.h"
#include "runtime/kernels/products/gemm_turned.h"
#include "runtime/kernels/products/thin.h"

namespace graphd::kernels {
namespace {

// Multiply-adds below which setting up the vector loops costs more than they save.
constexpr int64_t kTinyWork = 128;
// Up to this many rows or columns, dot products beat transposing the other operand into panels.
constexpr int64_t kFewVectors = 8;
// Up to this many rows, it is cheaper to transpose a and c than a b that lies in columns.
constexpr int64_t kMostTurnedRows = 128;
// Streaming goes by blocks of b: the longest contiguous run, the size between two checks for
// cancellation, and the size that a second pass still finds in the cache.
constexpr int64_t kStreamRun = 8192;
constexpr int64_t kStreamElements = 1 << 19;
constexpr int64_t kCachedElements = 1 << 15;

// The transposed methods compute the transposed result, with the operands exchanged.
enum class Method {
  kPlainLoop,
  kThin,
  kDots,
  kTransposedDots,
  kTransposedBlocks,
  kTurned,
  kBlocks
};

template <class T>
Method ChooseMethod(const Product<T>& product, const GemmLoops<T>& loops) {
  if (product.packed_b != nullptr) return Method::kBlocks;
  if (product.depth <= kTinyWork / (product.rows * product.columns)) return Method::kPlainLoop;
  if (IsThin(product)) return Method::kThin;
  const bool by_columns = product.b.row_stride == 1;
  const bool suits_dots =
      by_columns && product.a.column_stride == 1 && product.depth >= loops.lanes;
  if (suits_dots && product.columns < product.rows && product.columns <= kFewVectors) {
    return Method::kTransposedDots;
  }
  if (by_columns && product.rows > loops.dot_rows && product.rows <= kMostTurnedRows &&
      product.depth >= 4 * product.rows && product.columns >= 4 * product.rows) {
    return Method::kTurned;
  }
  if (suits_dots && product.rows <= kFewVectors) return Method::kDots;
  const bool column_major_a = product.a.row_stride == 1 && product.c.row_stride == 1;
  return product.columns == 1 && column_major_a ? Method::kTransposedBlocks : Method::kBlocks;
}

template <class T>
Product<T> Transposed(const Product<T>& product) {
  return {product.columns,        product.depth,          product.rows,      product.b.Transposed(),
          product.a.Transposed(), product.c.Transposed(), product.accumulate};
}

template <class T>
Product<T> PartOf(const Product<T>& product, const Region& region) {
  return {region.rows,
          product.depth,
          region.columns,
          product.a.From(region.row, 0),
          product.b.From(0, region.column),
          product.c.From(region.row, region.column),
          product.accumulate};
}

template <class T>
void MultiplyInPlainLoop(const Product<T>& product) {
  for (int64_t i = 0; i < product.rows; ++i) {
    for (int64_t j = 0; j < product.columns; ++j) {
      T sum = product.accumulate ? product.c(i, j) : 0;
      for (int64_t k = 0; k < product.depth; ++k) sum += product.a(i, k) * product.b(k, j);
      product.c(i, j) = sum;
    }
  }
}

// Streams b once, in the order of its memory.
template <class T>
void MultiplyByDots(const Product<T>& product, const GemmLoops<T>& loops,
                    const Workspace& workspace) {
  const int64_t depth_blocks = DivideUp(product.depth, kStreamRun);
  const int64_t depth_step = product.depth / depth_blocks;
  const int64_t elements = product.rows <= loops.dot_rows ? kStreamElements : kCachedElements;
  const int64_t column_step = RoundUp(DivideUp(elements, depth_step), kDotColumns);
  for (int64_t j = 0; j < product.columns; j += column_step) {
    for (int64_t block = 0; block < depth_blocks; ++block) {
      if (j > 0 || block > 0) workspace.CheckCancelled();
      const int64_t k = block * depth_step;
      const int64_t depth = block + 1 < depth_blocks ? depth_step : product.depth - k;
      for (int64_t i = 0; i < product.rows; i += loops.dot_rows) {
        const int64_t rows = std::min<int64_t>(loops.dot_rows, product.rows - i);
        loops.dots[rows - 1]({rows, depth, std::min(column_step, product.columns - j),
                              product.a.From(i, k), product.b.From(k, j), product.c.From(i, j),
                              product.accumulate || block > 0});
      }
    }
  }
}

// Streams b once, a few long rows at a time, into rows of c that stay in the cache.
template <class T>
void MultiplyBySweeps(const Product<T>& product, const GemmLoops<T>& loops,
                      const Workspace& workspace) {
  constexpr int64_t kDepthStep = kStreamElements / kStreamRun;
  const int64_t column_step = kStreamRun / product.rows;
  for (int64_t j = 0; j < product.columns; j += column_step) {
    for (int64_t k = 0; k < product.depth; k += kDepthStep) {
      if (j + k > 0) workspace.CheckCancelled();
      loops.sweeps[product.rows - 1]({product.rows, std::min(kDepthStep, product.depth - k),
                                      std::min(column_step, product.columns - j),
                                      product.a.From(0, k), product.b.From(k, j),
                                      product.c.From(0, j), product.accumulate || k > 0});
    }
  }
}

template <class T>
void MultiplyByBlocks(const Product<T>& product, const Region& region, const GemmLoops<T>& loops,
                      const Workspace& workspace, RegionCallback finished) {
  if (product.packed_b != nullptr || product.b.column_stride != 1 || region.rows > kMaxSweepRows ||
      region.columns <= 2 * loops.panel_width()) {
    return BlockedProduct<T>(product, loops, workspace, finished).Run(region);
  }
  MultiplyBySweeps(PartOf(product, region), loops, workspace);
  if (finished) (*finished)(region);
}

}  // namespace

template <class T>
void Gemm<T>::Run(const Product<T>& product, const Region& region, const Workspace& workspace,
                  RegionCallback finished) {
  const GemmLoops<T>& loops = BestGemmLoops<T>();
  switch (ChooseMethod(product, loops)) {
    case Method::kBlocks:
      return MultiplyByBlocks(product, region, loops, workspace, finished);
    case Method::kTransposedBlocks:
      MultiplyByBlocks(Transposed(PartOf(product, region)), {0, 0, 1, region.rows}, loops,
                       workspace, std::nullopt);
      break;
    case Method::kTurned:
      MultiplyTurned(PartOf(product, region), loops, workspace);
      break;
    case Method::kDots:
      MultiplyByDots(PartOf(product, region), loops, workspace);
      break;
    case Method::kTransposedDots:
      MultiplyByDots(Transposed(PartOf(product, region)), loops, workspace);
      break;
    case Method::kThin:
      ForEachStretch(region.rows, workspace, [&](int64_t begin, int64_t end) {
        MultiplyThin(
            PartOf(product, {region.row + begin, region.column, end - begin, region.columns}));
      });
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
int64_t Gemm<T>::PackedBytes(const Product<T>& product) {
  const int64_t width = BestGemmLoops<T>().PackedWidth(product.columns);
  return RoundUp(product.columns, width) * product.depth * sizeof(T);
}

template <class T>
void Gemm<T>::PackB(const Product<T>& product, T* packed, const Workspace& workspace) {
  const GemmLoops<T>& loops = BestGemmLoops<T>();
  const int64_t width = loops.PackedWidth(product.columns);
  workspace.ForEachRange(product.columns, 0.3 * product.depth, width, [&](int64_t j, int64_t end) {
    loops.pack(product.b.From(0, j), product.depth, end - j, width, packed + j * product.depth);
  });
}

template <class T>
void Gemm<T>::UnpackB(const T* packed, int64_t depth, int64_t columns, T* b) {
  const int64_t width = BestGemmLoops<T>().PackedWidth(columns);
  for (int64_t j = 0; j < columns; j += width) {
    for (int64_t k = 0; k < depth; ++k, packed += width) {
      std::copy_n(packed, std::min(width, columns - j), b + k * columns + j);
    }
  }
}

template struct Gemm<float>;
template struct Gemm<double>;
template struct Gemm<uint32_t>;
template struct Gemm<uint64_t>;

}  // namespace graphd::kernels
