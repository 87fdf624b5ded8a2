#include "runtime/kernels/movement/new_tensors.h"
#include "runtime/kernels/reductions/reduce.h"
#include "runtime/kernels/windows/gradient_loops.h"
#include "runtime/kernels/windows/gradients.h"
#include "runtime/kernels/windows/padded_image.h"
#include "runtime/kernels/windows/patch_loops.h"
#include "runtime/kernels/windows/thin_runs.h"

namespace graphd::kernels {
namespace {

// A sum over all pixels, in parts whose number does not depend on the threads.
template <class T>
class FilterGradient {
 public:
  FilterGradient(const Tensor& input, const Tensor& gradient, const Window& window,
                 const Shape& filter, const Workspace& workspace)
      : window_(window),
        workspace_(workspace),
        filter_(filter),
        size_(filter.num_elements()),
        channels_(filter[filter.rank() - 2]),
        depthwise_(IsDepthwise(input.shape(), filter)),
        input_{input.data<T>(), input.shape().dims().back()},
        gradient_{gradient.data<T>(), gradient.shape().dims().back()},
        pixels_(gradient.size() / gradient_.row_stride),
        patch_size_(size_ / gradient_.row_stride),
        groups_(depthwise_ ? 1 : input_.row_stride / channels_),
        columns_(gradient_.row_stride / groups_),
        image_(input, window, workspace),
        offsets_(workspace.Scratch(window.taps() * input_.row_stride * sizeof(int64_t))) {}

  Tensor Compute() {
    const int64_t most_parts =
        std::clamp<int64_t>(kPartsBytes / (size_ * sizeof(T)), 1, kMostParts);
    const int64_t part_pixels = RoundUp(std::max(DivideUp(pixels_, most_parts), kLeastPartPixels),
                                        window_.axes.back().output);
    const int64_t parts = DivideUp(pixels_, part_pixels);
    const int64_t shares = depthwise_ ? 1 : DivideUp(workspace_.threads(), parts);
    const int64_t teams = std::min(groups_, shares);
    const int64_t slab = RoundUp(DivideUp(columns_, DivideUp(shares, teams)), gemm_.panel_width());
    const int64_t tasks = parts * teams * DivideUp(columns_, slab);
    for (int64_t pixel = 0; pixel < pixels_; pixel += part_pixels) {
      image_.Admit({pixel, std::min(part_pixels, pixels_ - pixel)});
    }
    image_.FindOffsets(groups_, offsets_.as<int64_t>());
    const double nanoseconds = 0.02 * pixels_ * size_ / tasks;
    Tensor sums = Zeros(DTypeOf<T>(), {parts, size_}, workspace_);
    workspace_.ForEachRange(tasks, nanoseconds, 1, [&](int64_t begin, int64_t end) {
      for (int64_t task = begin; task < end; ++task) {
        const int64_t part = task % parts;
        const int64_t pixel = part * part_pixels;
        const int64_t column = task / parts / teams * slab;
        const Region region{pixel, column, std::min(part_pixels, pixels_ - pixel),
                            std::min(slab, columns_ - column)};
        T* const sum = sums.mutable_data<T>() + part * size_;
        const int64_t team = task / parts % teams;
        const int64_t group = team * groups_ / teams;
        depthwise_ ? AddDepthwise(region, sum)
                   : AddProducts({group, (team + 1) * groups_ / teams - group}, region, sum);
      }
    });
    if (parts > 1) sums = Reduce(Reduction::kSum, sums, AxisSet(1), {size_}, workspace_);
    return sums.Reshaped(filter_);
  }

 private:
  static constexpr int64_t kMostParts = 16;
  static constexpr int64_t kPartsBytes = 1 << 20;
  static constexpr int64_t kLeastPartPixels = 512;
  static constexpr int64_t kBlockPixels = 320;

  void AddDepthwise(const Region& region, T* sum) const {
    const GradientLoops<T>& loops = BestGradientLoops<T>();
    const bool joins = window_.axes.back().stride == 1 && IsThin(window_, columns_);
    const auto loop = joins ? loops.joined_depthwise_filter : loops.depthwise_filter;
    window_.ForEachRun(region.row, region.row + region.rows, [&](const WindowRun& run) {
      if (run.position.back() == 0) workspace_.CheckCancelled();
      loop({window_, run, columns_, gradient_.data, input_.data, sum});
    });
  }

  // The tiles of the convolution itself with the roles exchanged: a row for each element of a
  // patch, and a step of the depth for each pixel.
  void AddProducts(Interval groups, const Region& region, T* sum) const {
    const Buffer band = workspace_.Scratch(image_.BandBytes());
    const auto* origin =
        reinterpret_cast<const T*>(image_.FillBand({region.row, region.rows}, band.data()));
    const int64_t width =
        EvenStep(DivideUp(region.columns, gemm_.lanes), gemm_.tile_vectors) * gemm_.lanes;
    const int64_t step = EvenStep(region.rows, kBlockPixels);
    const Buffer panel = workspace_.Scratch(step * width * sizeof(T));
    int64_t distances[kBlockPixels];
    PatchTile<T> tile{.offsets = distances,
                      .weights = {panel.as<T>(), width},
                      .second_vector = gemm_.lanes,
                      .output = {sum, gradient_.row_stride},
                      .accumulate = true,
                      .finish = &kUnfinished<T>,
                      .upcoming = reinterpret_cast<uintptr_t>(distances)};
    for (int64_t first = region.row, end = first + region.rows; first < end; first += step) {
      tile.depth = std::min(step, end - first);
      image_.FindStarts(region.row, first, std::span(distances, tile.depth));
      for (int64_t group = groups.first; group < groups.end(); ++group) {
        for (int64_t j = 0; j < region.columns; j += width) {
          workspace_.CheckCancelled();
          tile.channel = group * columns_ + region.column + j;
          tile.columns = std::min(width, region.columns - j);
          gemm_.pack(gradient_.From(first, tile.channel), tile.depth, tile.columns, width,
                     panel.as<T>());
          AddPanel(tile, origin, offsets_.as<int64_t>() + group * patch_size_);
        }
      }
    }
  }

  void AddPanel(PatchTile<T> tile, const T* origin, const int64_t* offsets) const {
    const auto& loops = BestPatchLoops<T>();
    const int64_t step = EvenStep(patch_size_, gemm_.tile_rows);
    const T* starts[kMaxTileRows];
    tile.starts = starts;
    for (tile.pixel = 0; tile.pixel < patch_size_; tile.pixel += step) {
      tile.rows = std::min(step, patch_size_ - tile.pixel);
      for (int64_t r = 0; r < kMaxTileRows; ++r) {
        starts[r] = origin + offsets[tile.pixel + std::min(r, tile.rows - 1)];
      }
      loops[tile.rows - 1][(tile.columns - 1) / gemm_.lanes](tile);
    }
  }

  const GemmLoops<T>& gemm_ = BestGemmLoops<T>();
  const Window& window_;
  const Workspace& workspace_;
  const Shape& filter_;
  const int64_t size_;
  const int64_t channels_;  // Of the input, in one group.
  const bool depthwise_;
  const Matrix<const T> input_;
  const Matrix<const T> gradient_;
  const int64_t pixels_;
  const int64_t patch_size_;
  const int64_t groups_;
  const int64_t columns_;  // Of one group.
  PaddedImage image_;
  const Buffer offsets_;
};

}  // namespace

Tensor ConvolutionFilterGradient(const Tensor& input, const Tensor& gradient, const Window& window,
                                 const Shape& filter, const Workspace& workspace) {
  if (gradient.size() == 0 || input.size() == 0) {
    return Zeros(input.dtype(), filter, workspace);
  }
  const int64_t repeats =
      IsDepthwise(input.shape(), filter) ? filter.dims().back() / input.shape().dims().back() : 1;
  const Tensor image = WithChannelsRepeated(input, repeats, workspace);
  Tensor result;
  Dispatch<float, double>(input.dtype(), [&]<class T>(T) {
    result = FilterGradient<T>(image, gradient, window, filter, workspace).Compute();
  });
  return result;
}

}  // namespace graphd::kernels
