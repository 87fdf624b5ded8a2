#include "runtime/kernels/windows/winograd.h"

#include "runtime/kernels/products/packed_weights.h"
#include "runtime/kernels/rounding.h"
#include "runtime/kernels/windows/winograd_loops.h"

namespace graphd::kernels {
namespace {

using winograd::kChannelStep;
using winograd::kOutputSide;
using winograd::kPoints;
using winograd::kSide;

// With fewer tiles, reading a filter of four times the size costs what the products save. With
// fewer channels, the transforms do.
constexpr int64_t kFewestTiles = 12;
// A filter that is in training is transformed anew at each run.
constexpr int64_t kFewestTilesForOneRun = 64;
constexpr int64_t kFewestChannels = 32;
constexpr int64_t kTilesPerBlock = 32;

int64_t TilesAlong(const WindowAxis& axis) { return DivideUp(axis.output, kOutputSide); }
int64_t TilesOf(const Window& window) {
  return TilesAlong(window.axes[1]) * TilesAlong(window.axes[2]);
}

Tensor TransformedFilter(const Tensor& taps, const Workspace& workspace) {
  const int64_t count = taps.size() / 9;
  Tensor points = Tensor::Allocate(DType::kFloat32, {kPoints, count}, workspace.account());
  workspace.ForEachRange(count, 20, kChannelStep, [&](int64_t begin, int64_t end) {
    winograd::TransformFilter(taps.data<float>(), count, begin, end, points.mutable_data<float>());
  });
  return points;
}

// A matrix of tiles x channels for each point, and one spare row.
class Planes {
 public:
  // The gap keeps the points of a tile out of each other's sets in the cache.
  Planes(int64_t tiles, int64_t channels, const Workspace& workspace)
      : channels_(channels),
        stride_((tiles * channels) | kChannelStep),
        buffer_((kPoints * stride_ + channels) * sizeof(float), workspace.account()) {
    std::fill_n(spare(), channels, 0);
  }

  int64_t stride() const { return stride_; }
  float* At(int64_t point, int64_t tile = 0) const {
    return buffer_.as<float>() + point * stride_ + tile * channels_;
  }
  float* spare() const { return At(kPoints); }

 private:
  const int64_t channels_;
  const int64_t stride_;
  const Buffer buffer_;
};

struct TiledConvolution {
  // Of a tile's first output.
  struct Corner {
    int64_t image;
    int64_t y;
    int64_t x;
  };

  Corner CornerOf(int64_t tile) const {
    const int64_t across = TilesAlong(columns);
    const int64_t down = TilesAlong(rows);
    return {tile / across / down, tile / across % down * kOutputSide, tile % across * kOutputSide};
  }

  void ReadTile(Corner corner, const Planes& planes, int64_t index) const {
    std::array<const float*, kPoints> pixels;
    for (int i = 0; i < kPoints; ++i) {
      const int64_t y = rows.Start(corner.y) + i / kSide;
      const int64_t x = columns.Start(corner.x) + i % kSide;
      const bool inside = y >= 0 && y < rows.input && x >= 0 && x < columns.input;
      pixels[i] =
          inside ? &input((corner.image * rows.input + y) * columns.input + x, 0) : planes.spare();
    }
    winograd::TransformInput(pixels, filter.depth(), planes.At(0, index), planes.stride());
  }

  // What falls outside the image goes to the tile's own first point, which has been read by then.
  void WriteTile(Corner corner, const Planes& planes, int64_t index) const {
    const int64_t height = std::min<int64_t>(kOutputSide, rows.output - corner.y);
    const int64_t width = std::min<int64_t>(kOutputSide, columns.output - corner.x);
    const int64_t first = (corner.image * rows.output + corner.y) * columns.output + corner.x;
    std::array<float*, kOutputSide * kOutputSide> pixels;
    for (int i = 0; i < std::ssize(pixels); ++i) {
      const int y = i / kOutputSide;
      const int x = i % kOutputSide;
      pixels[i] = y < height && x < width ? &output(first + y * columns.output + x, 0)
                                          : planes.At(0, index);
    }
    winograd::TransformOutput(planes.At(0, index), planes.stride(), filter.columns(), pixels);
    for (int64_t y = 0; y < height; ++y) {
      loops.finish(finish, output, {first + y * columns.output, 0, width, filter.columns()});
    }
  }

  void RunBlock(int64_t first, int64_t count, const Workspace& workspace) const {
    const Planes operands(count, filter.depth(), workspace);
    const Planes products(count, filter.columns(), workspace);
    workspace.ForEachRange(count, 3.0 * filter.depth(), 1, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) ReadTile(CornerOf(first + i), operands, i);
    });
    workspace.ForEachTask(kPoints, [&](int64_t point) {
      filter.Multiply({operands.At(point), filter.depth()}, point,
                      {products.At(point), filter.columns()}, {0, 0, count, filter.columns()},
                      workspace);
    });
    workspace.ForEachRange(count, 3.0 * filter.columns(), 1, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) WriteTile(CornerOf(first + i), products, i);
    });
  }

  const WindowAxis& rows;
  const WindowAxis& columns;
  Matrix<const float> input;
  const PackedMatrices<float>& filter;
  const Finish<float>& finish;
  Matrix<float> output;
  const WindowLoops<float>& loops = BestWindowLoops<float>();
};

}  // namespace

bool SuitsWinograd(const Tensor& filter, const Window& window, int64_t images) {
  const auto is_plain = [](const WindowAxis& axis) {
    return axis.size == 3 && axis.stride == 1 && axis.dilation == 1 && axis.output > 2;
  };
  const auto is_wide = [](int64_t channels) {
    return channels >= kFewestChannels && channels % kChannelStep == 0;
  };
  return filter.rank() == 5 && filter.dim(0) == 1 && is_wide(filter.dim(3)) &&
         is_wide(filter.dim(4)) && is_plain(window.axes[1]) && is_plain(window.axes[2]) &&
         images * TilesOf(window) >=
             (DerivedForm::IsKept(filter) ? kFewestTiles : kFewestTilesForOneRun);
}

// Each thread takes whole blocks through all three stages if there are enough; otherwise the
// threads share each stage.
void ConvolveByWinograd(Matrix<const float> input, const Tensor& filter, const Window& window,
                        int64_t images, const Finish<float>& finish, Matrix<float> output,
                        const Workspace& workspace) {
  const PackedMatrices<float> matrices(filter, TransformedFilter, kPoints, filter.dim(3),
                                       filter.dim(4), workspace);
  const TiledConvolution convolution{window.axes[1], window.axes[2], input,
                                     matrices,       finish,         output};
  const int64_t tiles = images * TilesOf(window);
  if (tiles <= kTilesPerBlock * workspace.threads()) {
    return convolution.RunBlock(0, tiles, workspace);
  }
  const int64_t step =
      DivideUp(tiles, RoundUp(DivideUp(tiles, kTilesPerBlock), workspace.threads()));
  workspace.ForEachTask(DivideUp(tiles, step), [&](int64_t block) {
    convolution.RunBlock(block * step, std::min(step, tiles - block * step), workspace.Serial());
  });
}

}  // namespace graphd::kernels
