#include "runtime/kernels/windows/winograd.h"

#include <atomic>
#include <bit>

#include "runtime/kernels/windows/patches.h"
#include "runtime/kernels/windows/window_loops.h"
#include "runtime/kernels/windows/winograd_products.h"

namespace graphd::kernels {
namespace {

using winograd::kPoints;
using winograd::OutputSide;
using winograd::Planes;

// The transforms work on whole vectors.
constexpr int64_t kFewestChannels = 16;
// Odd widths and small sums gain too little to be worth the coarser rounding.
constexpr int64_t kChannelStep = 8;
constexpr double kFewestProducts = 4e6;
constexpr int64_t kMostTilesPerBlock = 96;

int64_t TilesAlong(const WindowAxis& axis) { return DivideUp(axis.output, OutputSide(axis.size)); }
int64_t TilesOf(const Window& window) {
  return TilesAlong(window.axes[1]) * TilesAlong(window.axes[2]);
}

// Small blocks stay in the cache; large ones pay for making the points of a large filter.
int64_t TilesPerBlock(const PackedMatrices<float>& filter) {
  return filter.depth() * filter.columns() > 9 * winograd::kMostKeptWeights ? kMostTilesPerBlock
                                                                            : 32;
}

struct TiledConvolution {
  // The pixels of the input or of the output, by `extent`, that belong to a tile.
  winograd::Square SquareOf(int64_t tile, int64_t WindowAxis::*extent, int64_t channels) const {
    const bool padded = extent == &WindowAxis::input;
    const int64_t y = tile / across % down * side - (padded ? rows.pad_before : 0);
    const int64_t x = tile % across * side - (padded ? columns.pad_before : 0);
    const int64_t line = tile / across / down * rows.*extent + y;
    return {(line * columns.*extent + x) * channels, columns.*extent * channels, channels,
            LiveBits(y, rows.*extent), LiveBits(x, columns.*extent)};
  }

  void WriteTile(const winograd::Square& square, Matrix<float> points, Interval channels) {
    if (!loops.output({points.data, points.row_stride}, square, channels, finish, output.data)) {
      finite = false;
    }
    if (finish.activation.kind == Activation::kNone) return;
    const auto count = [&](uint32_t live) { return std::min<int64_t>(std::popcount(live), side); };
    for (int64_t y = 0; y < count(square.live_rows); ++y) {
      Activate<float>(finish.activation,
                      {output.data + square.corner + y * square.line_stride, square.channels},
                      {0, channels.first, count(square.live_columns), channels.count});
    }
  }

  // The rows of `region` are tiles.
  void Run(const Region& region) {
    const int64_t step = EvenStep(region.rows, TilesPerBlock(filter));
    winograd::Products products(filter, rows.size, {region.column, region.columns}, step,
                                DivideUp(region.rows, step), workspace);
    const Planes operands(kPoints, step, input.row_stride, workspace);
    winograd::Square squares[kMostTilesPerBlock];
    for (int64_t first = region.row, end = first + region.rows; first < end; first += step) {
      const int64_t tiles = std::min(step, end - first);
      for (int64_t i = 0; i < tiles; ++i) {
        loops.input(input.data, SquareOf(first + i, &WindowAxis::input, input.row_stride),
                    operands.Across(i));
        squares[i] = SquareOf(first + i, &WindowAxis::output, output.row_stride);
      }
      products.Multiply(operands, tiles, [&](const Planes& results, Interval channels) {
        for (int64_t i = 0; i < tiles; ++i) WriteTile(squares[i], results.Across(i), channels);
      });
    }
  }

  const WindowAxis& rows;
  const WindowAxis& columns;
  const Matrix<const float> input;
  const PackedMatrices<float>& filter;
  const Finish<float>& finish;
  const Matrix<float> output;
  const Workspace& workspace;
  const winograd::Loops& loops = winograd::BestLoops(rows.size);
  const int64_t side = OutputSide(rows.size);
  const int64_t down = TilesAlong(rows);
  const int64_t across = TilesAlong(columns);
  std::atomic<bool> finite = true;
};

}  // namespace

bool SuitsWinograd(const PackedMatrices<float>& filter, const Window& window, int64_t images) {
  const int64_t side = window.axes.back().size;
  const auto is_plain = [&](const WindowAxis& axis) {
    return axis.size == side && axis.stride == 1 && axis.dilation == 1;
  };
  const int64_t inputs = filter.depth() / window.taps();
  const int64_t outputs = filter.columns();
  if (!window.IsPlanar() || (side != 3 && side != 5) || !is_plain(window.axes[1]) ||
      !is_plain(window.axes[2]) || inputs < kFewestChannels || inputs % kChannelStep != 0 ||
      outputs % kChannelStep != 0) {
    return false;
  }
  // In multiply-adds: a point of the filter costs about five, and a channel of a tile 300.
  const double tiles = images * TilesOf(window);
  const double work = kPoints * (tiles + 5) * inputs * outputs + 300 * tiles * (inputs + outputs);
  const double plain = 1.0 * images * window.outputs() * filter.depth() * outputs;
  return plain >= kFewestProducts && work < 0.9 * plain;
}

// Threads hand each other nothing. Those that share tiles each transform them, which costs less
// than making the same points of the filter would if the tiles are few.
bool ConvolveByWinograd(const float* input, const PackedMatrices<float>& filter,
                        const Window& window, int64_t images, const Finish<float>& finish,
                        Matrix<float> output, const Workspace& workspace) {
  TiledConvolution convolution{
      window.axes[1], window.axes[2], {input, filter.depth() / window.taps()}, filter, finish,
      output,         workspace};
  const int64_t tiles = images * TilesOf(window);
  const int64_t threads = workspace.threads();
  const PatchBlocks tasks(tiles, filter.columns(), 8 * TilesPerBlock(filter),
                          BestGemmLoops<float>().lanes, threads);
  workspace.ForEachTask(tasks.size(), [&](int64_t i) { convolution.Run(tasks[i]); });
  return convolution.finite;
}

}  // namespace graphd::kernels
