#include "runtime/kernels/windows/convolution.h"

#include <cstring>

#include "runtime/kernels/movement/channels.h"
#include "runtime/kernels/products/packed_weights.h"
#include "runtime/kernels/windows/line_patches.h"
#include "runtime/kernels/windows/patches.h"
#include "runtime/kernels/windows/window_loops.h"
#include "runtime/kernels/windows/winograd.h"

namespace graphd::kernels {
namespace {

int64_t ChannelsOf(const Tensor& image) { return image.shape().dims().back(); }
int64_t PixelsOf(const Tensor& image) { return image.size() / ChannelsOf(image); }

// [groups, output channels / groups, taps..., input channels / groups].
Tensor FilterByGroup(const Tensor& filter, int64_t groups) {
  const Tensor moved = ChannelsLast(filter);
  Dims dims = moved.shape().dims();
  Dims strides = moved.strides();
  dims[0] /= groups;
  strides.insert(strides.begin(), dims[0] * strides[0]);
  dims.insert(dims.begin(), groups);
  return moved.View(Shape(std::move(dims)), std::move(strides));
}

template <class T>
class Convolution {
 public:
  Convolution(const Tensor& input, const Window& window, const ConvolutionSteps& steps,
              Tensor& output, const Workspace& workspace)
      : window_(window),
        workspace_(workspace),
        input_{input.data<T>(), ChannelsOf(input)},
        output_{output.mutable_data<T>(), ChannelsOf(output)},
        pixels_(PixelsOf(output)),
        finish_{DataOf(steps.scale), DataOf(steps.shift), DataOf(steps.residual),
                static_cast<T>(steps.low), static_cast<T>(steps.high)} {}

  void Run(const Tensor& filter) const {
    if (filter.size() == 0) return RunWithoutTerms();
    const int64_t groups = input_.row_stride / filter.dim(1);
    if (groups == input_.row_stride && groups == output_.row_stride && groups > 1) {
      return RunDepthwise(DerivedForm(ChannelsLast(FilterByGroup(filter, 1)), workspace_));
    }
    const Tensor matrices = ChannelsLast(FilterByGroup(filter, groups));
    const int64_t images = pixels_ / window_.outputs();
    if constexpr (std::is_same_v<T, float>) {
      if (SuitsWinograd(matrices, window_, images)) {
        return ConvolveByWinograd(input_, matrices, window_, images, finish_, output_, workspace_);
      }
    }
    if (groups == 1 && LinePatches<T>::Suit(window_, input_.row_stride, images)) {
      return RunByLines(
          {matrices, window_.axes.back().size * filter.dim(1), filter.dim(0), workspace_});
    }
    RunAsProducts({matrices, window_.taps() * filter.dim(1), filter.dim(0) / groups, workspace_});
  }

 private:
  static const T* DataOf(const Tensor* tensor) { return tensor ? tensor->data<T>() : nullptr; }

  void RunWithoutTerms() const {
    std::fill_n(output_.data, pixels_ * output_.row_stride, T{});
    loops_.finish(finish_, output_, {0, 0, pixels_, output_.row_stride});
  }

  void RunDepthwise(const DerivedForm& filter) const {
    const int64_t channels = output_.row_stride;
    const double nanoseconds = 0.02 * (window_.taps() + 4.0) * (channels + 16.0);
    workspace_.ForEachRange(pixels_, nanoseconds, 1, [&](int64_t begin, int64_t end) {
      window_.ForEachRun(begin, end, [&](const WindowRun& run) {
        loops_.depthwise({window_, run, channels, input_, &output_(run.output, 0)}, filter.as<T>(),
                         finish_);
      });
    });
  }

  // The filter has a matrix for each line of taps.
  void RunByLines(const PackedMatrices<T>& filter) const {
    const int64_t images = pixels_ / window_.outputs();
    const int64_t columns = filter.columns();
    const Workspace serial = workspace_.Serial();
    const double nanoseconds = window_.outputs() * window_.axes[1].size * filter.RowNanoseconds();
    workspace_.ForEachRange(images, nanoseconds, 1, [&](int64_t begin, int64_t end) {
      const LinePatches<T> lines(input_, window_, workspace_);
      const Interval all{begin * window_.outputs(), (end - begin) * window_.outputs()};
      lines.ForEachBand(all, [&](Interval band) {
        std::fill_n(&output_(band.first, 0), band.count * columns, T{});
        lines.ForEachTapLine(band, [&](int64_t line, Matrix<const T> patches, Interval pixels) {
          filter.Multiply(patches, line, output_.From(pixels.first, 0),
                          {0, 0, pixels.count, columns}, serial, std::nullopt, /*accumulate=*/true);
        });
        loops_.finish(finish_, output_, {band.first, 0, band.count, columns});
      });
    });
  }

  void RunAsProducts(const PackedMatrices<T>& filter) const {
    const int64_t groups = output_.row_stride / filter.columns();
    const int64_t patch_bytes = window_.IsPointwise() ? 0 : filter.depth() * sizeof(T);
    const PatchBlocks blocks(pixels_, filter.columns(), patch_bytes, Gemm<T>::PanelWidth(),
                             groups > 1 ? 1 : workspace_.threads());
    const double nanoseconds = pixels_ * filter.RowNanoseconds() / blocks.size();
    workspace_.ForEachRange(
        blocks.size() * groups, nanoseconds, 1, [&](int64_t begin, int64_t end) {
          const Buffer patches = workspace_.Scratch(blocks.most_rows() * patch_bytes);
          for (int64_t task = begin; task < end; ++task) {
            MultiplyBlock(filter, task % groups, blocks[task / groups], patches.as<T>());
          }
        });
  }

  void MultiplyBlock(const PackedMatrices<T>& filter, int64_t group, const Region& block,
                     T* scratch) const {
    const int64_t first_channel = group * filter.columns();
    const auto finish = [&](const Region& done) {
      loops_.finish(finish_, output_,
                    {block.row + done.row, first_channel + done.column, done.rows, done.columns});
    };
    const int64_t channels = filter.depth() / window_.taps();
    const Matrix<const T> patches = PatchesOf(input_.From(0, group * channels), channels, window_,
                                              {block.row, block.rows}, scratch);
    filter.Multiply(patches, group, output_.From(block.row, first_channel),
                    {0, block.column, block.rows, block.columns}, workspace_, finish);
  }

  const WindowLoops<T>& loops_ = BestWindowLoops<T>();
  const Window& window_;
  const Workspace& workspace_;
  const Matrix<const T> input_;
  const Matrix<T> output_;
  const int64_t pixels_;
  const Finish<T> finish_;
};

// Each input pixel, times the filter, is a patch to add to the output. Threads share the products;
// the patches overlap, and are added by one.
template <class T>
void SpreadPatches(const Tensor& input, const Tensor& filter, const Window& window, Tensor& output,
                   const Workspace& workspace) {
  const int64_t channels = filter.dim(1);
  const int64_t groups = ChannelsOf(output) / channels;
  const int64_t size = window.taps() * channels;
  const PackedMatrices<T> matrices(FilterByGroup(filter, groups), filter.dim(0) / groups, size,
                                   workspace);
  const Matrix<const T> from{input.data<T>(), ChannelsOf(input)};
  const Matrix<T> to{output.mutable_data<T>(), ChannelsOf(output)};
  const int64_t pixels = PixelsOf(input);
  const int64_t step = std::min(pixels, RowsPerBlock(size * sizeof(T)) * workspace.threads());
  Tensor scratch = Tensor::Allocate(input.dtype(), {step, size}, workspace.account());
  const Matrix<T> patches{scratch.mutable_data<T>(), size};
  for (int64_t first = 0; first < pixels; first += step) {
    const int64_t rows = std::min(step, pixels - first);
    for (int64_t group = 0; group < groups; ++group) {
      workspace.CheckCancelled();
      workspace.ForEachRange(rows, matrices.RowNanoseconds(), 24, [&](int64_t begin, int64_t end) {
        matrices.Multiply(from.From(first, group * matrices.depth()), group, patches,
                          {begin, 0, end - begin, size}, workspace);
      });
      window.ForEachRun(first, first + rows, [&](const WindowRun& run) {
        BestWindowLoops<T>().scatter_patches(window, run, channels, &patches(run.output - first, 0),
                                             to.From(0, group * channels));
      });
    }
  }
}

}  // namespace

void Convolve(const Tensor& input, const Tensor& filter, const Window& window,
              const ConvolutionSteps& steps, Tensor& output, const Workspace& workspace) {
  Dispatch<float, double>(input.dtype(), [&]<class T>(T) {
    Convolution<T>(input, window, steps, output, workspace).Run(filter);
  });
}

void ConvolveTransposed(const Tensor& input, const Tensor& filter, const Window& window,
                        Tensor& output, const Workspace& workspace) {
  std::memset(output.mutable_data(), 0, output.bytes());
  if (input.size() == 0) return;
  Dispatch<float, double>(input.dtype(), [&]<class T>(T) {
    SpreadPatches<T>(input, filter, window, output, workspace);
  });
}

}  // namespace graphd::kernels
