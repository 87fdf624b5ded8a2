#include "runtime/kernels/windows/winograd_products.h"

namespace graphd::kernels::winograd {
namespace {

// With few tiles, making the points takes most of the time, and is quicker within the first-level
// cache. With more, deep products matter more.
int64_t DepthFor(int64_t tiles) { return tiles <= kMaxTileRows ? 16 : 64; }

}  // namespace

Products::Products(const PackedMatrices<float>& filter, int64_t side, Interval columns,
                   int64_t tiles, int64_t blocks, const Workspace& workspace)
    : loops_(BestLoops(side)),
      filter_(filter),
      workspace_(workspace),
      taps_(side * side),
      channels_(filter.depth() / taps_),
      width_(gemm_.PackedWidth(filter.columns())),
      columns_(columns),
      vectors_(DivideUp(columns.count, gemm_.lanes)),
      pieces_(DivideUp(vectors_, gemm_.tile_vectors)),
      piece_width_(DivideUp(vectors_, pieces_) * gemm_.lanes),
      keeps_(blocks > 1 && channels_ * columns.count <= kMostKeptWeights),
      depth_step_(keeps_ ? channels_ : EvenStep(channels_, DepthFor(tiles))),
      points_(keeps_ ? pieces_ * kPoints : kSide, depth_step_, piece_width_, workspace),
      results_(kPoints, tiles, piece_width_, workspace) {}

Products::Piece Products::PieceAt(int64_t index, int64_t k) const {
  const int64_t first = index * vectors_ / pieces_;
  return {index,
          {k, std::min(depth_step_, channels_ - k)},
          {columns_.first / gemm_.lanes + first, (index + 1) * vectors_ / pieces_ - first}};
}

const float* Products::TapsOf(int64_t vector, int64_t k) const {
  const int64_t column = vector * gemm_.lanes;
  return filter_.Panels(0) + (column / width_ * filter_.depth() + k) * width_ + column % width_;
}

void Products::Multiply(const Planes& operands, int64_t tiles,
                        absl::FunctionRef<void(const Planes&, Interval)> take) {
  for (Piece piece = PieceAt(0, 0), next;; piece = next) {
    workspace_.CheckCancelled();
    const int64_t k = piece.depth.first + piece.depth.count;
    next = k < channels_ ? PieceAt(piece.index, k) : PieceAt((piece.index + 1) % pieces_, 0);
    MultiplyPiece(piece, next, operands, tiles);
    if (k < channels_) continue;
    const int64_t column = piece.vectors.first * gemm_.lanes;
    take(results_,
         {column, std::min(piece.vectors.count * gemm_.lanes, filter_.columns() - column)});
    if (next.index == 0) break;
  }
  kept_ = keeps_;
}

// Each point's first strip prefetches one vector of one tap for the next piece.
void Products::MultiplyPiece(const Piece& piece, const Piece& next, const Planes& operands,
                             int64_t tiles) {
  const float* taps[kMaxTileVectors];
  const float* next_taps[kMaxTileVectors];
  for (int64_t v = 0; v < kMaxTileVectors; ++v) {
    taps[v] = TapsOf(piece.vectors.first + std::min(v, piece.vectors.count - 1), piece.depth.first);
    next_taps[v] =
        TapsOf(next.vectors.first + std::min(v, next.vectors.count - 1), next.depth.first);
  }
  const int64_t tap_stride = channels_ * width_;
  const int64_t strips = DivideUp(tiles, gemm_.tile_rows);
  const int64_t least_rows = tiles / strips;
  const int64_t taller = tiles % strips;
  Tile<float> tile{.depth = piece.depth.count,
                   .b_stride = points_.Plane(0).row_stride,
                   .c_stride = results_.Plane(0).row_stride,
                   .accumulate = piece.depth.first > 0};
  for (int point = 0; point < kPoints; ++point) {
    const int64_t plane = keeps_ ? piece.index * kPoints + point : point % kSide;
    if (point % kSide == 0 && !kept_) {
      loops_.filter({taps, piece.vectors.count, piece.depth.count, width_, tap_stride},
                    point / kSide, points_.Across(0, plane), tile.b_stride);
    }
    const Matrix<float> a = operands.Plane(point);
    tile.a = {&a(0, piece.depth.first), a.row_stride};
    tile.b = points_.Plane(plane).data;
    tile.c = results_.Plane(point).data;
    const int64_t tap = point / kMaxTileVectors;
    const bool prefetches = !kept_ && tap < taps_;
    tile.upcoming = reinterpret_cast<uintptr_t>(
        prefetches ? next_taps[point % kMaxTileVectors] + tap * tap_stride : tile.b);
    tile.upcoming_stride = prefetches ? width_ * sizeof(float) : 0;
    for (int64_t strip = 0; strip < strips; ++strip, tile.upcoming_stride = 0) {
      const int64_t rows = least_rows + (strip < taller ? 1 : 0);
      gemm_.tile[rows - 1][piece.vectors.count - 1](tile);
      tile.a.data += rows * a.row_stride;
      tile.c += rows * tile.c_stride;
    }
  }
}

}  // namespace graphd::kernels::winograd
