#include "runtime/kernels/windows/direct.h"

#include <absl/container/inlined_vector.h>

#include <bit>

#include "runtime/kernels/windows/padded_image.h"
#include "runtime/kernels/windows/patch_loops.h"
#include "runtime/kernels/windows/patches.h"
#include "runtime/kernels/windows/window_loops.h"

namespace graphd::kernels {
namespace {

// A block of the filter stays in the second-level cache, beside the next and the pixels' input.
constexpr int64_t kBlockBytes = 192 << 10;
// Nothing prefetches the first block, so it must be small beside the work on it.
constexpr int64_t kBlockBytesPerPixel = 1536;
constexpr double kLongBandNanoseconds = 250'000;

// Threads share out bands of pixels. A band is cut into chunks whose input stays in the cache, and
// each of those meets the filter a block at a time, in strips of a few pixels.
template <class T>
class DirectConvolution {
 public:
  DirectConvolution(const Tensor& input, const PackedMatrices<T>& filter, const Window& window,
                    const Finish<T>& finish, Matrix<T> output, const Workspace& workspace)
      : filter_(filter),
        finish_(finish),
        output_(output),
        workspace_(workspace),
        image_(input, window, workspace),
        pixels_(input.dim(0) * window.outputs()),
        groups_(output.row_stride / filter.columns()),
        chunk_pixels_(RowsPerBlock(groups_ * filter.depth() / window.taps() * sizeof(T))),
        offsets_(workspace.Scratch(groups_ * filter.depth() * sizeof(int64_t))) {}

  void Run() {
    const double nanoseconds = (pixels_ + 4.0) * groups_ * filter_.RowNanoseconds();
    // A second band for each thread lets a fast one help a slow one.
    const int threads = workspace_.threads();
    const bool twice = threads > 1 && nanoseconds > threads * kLongBandNanoseconds;
    const PatchBlocks bands(pixels_, filter_.columns(),
                            std::max(chunk_pixels_, 2 * image_.LeastBandPixels()), gemm_.lanes,
                            twice ? 2 * threads : threads, /*most_columns_per_row=*/8);
    for (int64_t i = 0; i < bands.size(); ++i) image_.Admit({bands[i].row, bands[i].rows});
    image_.FindOffsets(groups_, offsets_.as<int64_t>());
    workspace_.ForEachRange(bands.size(), nanoseconds / bands.size(), 1,
                            [&](int64_t begin, int64_t end) {
                              const Buffer scratch = workspace_.Scratch(image_.BandBytes());
                              for (int64_t i = begin; i < end; ++i)
                                RunBand(bands[i], scratch.data());
                            });
  }

 private:
  // A stretch of one group's depth, for a region of its result.
  struct Block : Region {
    int64_t group;
    int64_t k;
    int64_t depth;
  };

  // The columns of a block that one tile takes.
  struct Piece {
    const T* weights;
    int64_t columns;
    int64_t second_vector;
  };
  using Pieces = absl::InlinedVector<Piece, 16>;

  // A tile of one vector waits for its loads, so it takes a second from the panel beside it.
  Pieces PiecesOf(const Block& block) const {
    const auto weights_of = [&](int64_t column) {
      const int64_t within = column % width_;
      return filter_.Panels(block.group) + (column - within) * filter_.depth() + block.k * width_ +
             within;
    };
    const int64_t lanes = gemm_.lanes;
    Pieces pieces;
    for (int64_t j = block.column, end = j + block.columns; j < end; j += pieces.back().columns) {
      const int64_t left = DivideUp(end - j, lanes);
      const int64_t in_panel = (width_ - j % width_) / lanes;
      const int64_t vectors = in_panel == 1 || left == 4 ? 2 : in_panel;
      const T* const first = weights_of(j);
      pieces.push_back({first, std::min(vectors * lanes, end - j),
                        left > 1 ? weights_of(j + lanes) - first : 0});
    }
    return pieces;
  }

  void RunBand(const Region& band, std::byte* scratch) const {
    const auto* origin =
        reinterpret_cast<const T*>(image_.FillBand({band.row, band.rows}, scratch));
    const int64_t step = EvenStep(band.rows, chunk_pixels_);
    int64_t distances[kMostRowsPerBlock];
    const T* starts[kMostRowsPerBlock + kMaxTileRows];
    for (int64_t row = band.row, end = row + band.rows; row < end; row += step) {
      const int64_t rows = std::min(step, end - row);
      image_.FindStarts(band.row, row, std::span(distances, rows));
      for (int64_t i = 0; i < rows; ++i) starts[i] = origin + distances[i];
      std::fill_n(starts + rows, kMaxTileRows, origin);
      RunChunk({row, band.column, rows, band.columns}, starts);
    }
  }

  void RunChunk(const Region& chunk, const T* const* starts) const {
    const int64_t depth_step = EvenStep(filter_.depth(), kBlockDepthBytes / sizeof(T));
    const int64_t bytes = std::min(chunk.rows * kBlockBytesPerPixel, kBlockBytes);
    const int64_t column_step =
        std::max<int64_t>(bytes / (depth_step * width_ * sizeof(T)), 1) * width_;
    for (int64_t group = 0; group < groups_; ++group) {
      for (int64_t j = chunk.column, end = j + chunk.columns, next = 0; j < end; j = next) {
        next = j - j % width_ + column_step;
        if (next + gemm_.lanes >= end) next = end;
        for (int64_t k = 0; k < filter_.depth(); k += depth_step) {
          workspace_.CheckCancelled();
          RunBlock({{chunk.row, j, chunk.rows, next - j},
                    group,
                    k,
                    std::min(depth_step, filter_.depth() - k)},
                   starts);
        }
      }
    }
  }

  // Each strip prefetches its share of the next block. With very few pixels the loads themselves
  // go as fast as memory allows.
  void RunBlock(const Block& block, const T* const* starts) const {
    const bool deepest = block.k + block.depth == filter_.depth();
    const int64_t panel_size = width_ * filter_.depth();
    const Pieces pieces = PiecesOf(block);
    const int64_t strips = DivideUp(block.rows, gemm_.tile_rows);
    const int64_t share = 2 * block.rows <= gemm_.tile_rows ? 0 : DivideUp(width_, strips);
    const int64_t ahead =
        deepest ? std::ssize(pieces) * panel_size - block.k * width_ : block.depth * width_;
    const int64_t first_channel = block.group * filter_.columns();
    const uintptr_t upcoming =
        reinterpret_cast<uintptr_t>(pieces.front().weights - block.column % width_) +
        ahead * sizeof(T);
    PatchTile<T> tile{.depth = block.depth,
                      .starts = starts,
                      .offsets = offsets_.as<int64_t>() + block.group * filter_.depth() + block.k,
                      .output = output_,
                      .pixel = block.row,
                      .accumulate = block.k > 0,
                      .finish = deepest ? &finish_ : &kUnfinished<T>,
                      .upcoming_stride = share * int64_t{sizeof(T)}};
    const bool claims = block.k == 0 && workspace_.threads() > 1;
    const int64_t least_rows = block.rows / strips;
    const int64_t taller = block.rows % strips;
    for (int64_t strip = 0; strip < strips; ++strip) {
      tile.rows = least_rows + (strip < taller ? 1 : 0);
      tile.channel = first_channel + block.column;
      tile.upcoming = upcoming + strip * share * block.depth * sizeof(T);
      for (const Piece& piece : pieces) {
        tile.columns = piece.columns;
        tile.weights = {piece.weights, width_};
        tile.second_vector = piece.second_vector;
        if (claims) {
          PrefetchForWriting(output_.From(tile.pixel, tile.channel), tile.rows, tile.columns);
        }
        loops_[tile.rows - 1][(tile.columns - 1) >> lane_bits_](tile);
        tile.channel += tile.columns;
        tile.upcoming += panel_size * sizeof(T);
      }
      if (deepest) {
        Activate(finish_.activation, output_,
                 {tile.pixel, first_channel + block.column, tile.rows, block.columns});
      }
      tile.starts += tile.rows;
      tile.pixel += tile.rows;
    }
  }

  const GemmLoops<T>& gemm_ = BestGemmLoops<T>();
  const PatchLoops<T>& loops_ = BestPatchLoops<T>();
  const PackedMatrices<T>& filter_;
  const Finish<T>& finish_;
  const Matrix<T> output_;
  const Workspace& workspace_;
  PaddedImage image_;
  const int64_t pixels_;
  const int64_t groups_;
  const int64_t chunk_pixels_;
  const Buffer offsets_;
  const int64_t width_ = gemm_.PackedWidth(filter_.columns());  // Of a panel.
  const int lane_bits_ = std::countr_zero<unsigned>(gemm_.lanes);
};

}  // namespace

template <class T>
void ConvolveDirectly(const Tensor& input, const PackedMatrices<T>& filter, const Window& window,
                      const Finish<T>& finish, Matrix<T> output, const Workspace& workspace) {
  DirectConvolution<T>(input, filter, window, finish, output, workspace).Run();
}

template void ConvolveDirectly(const Tensor&, const PackedMatrices<float>&, const Window&,
                               const Finish<float>&, Matrix<float>, const Workspace&);
template void ConvolveDirectly(const Tensor&, const PackedMatrices<double>&, const Window&,
                               const Finish<double>&, Matrix<double>, const Workspace&);

}  // namespace graphd::kernels
