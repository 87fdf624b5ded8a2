#include "runtime/kernels/reductions/reduce.h"
#include "runtime/kernels/windows/gradient_loops.h"
#include "runtime/kernels/windows/gradients.h"
#include "runtime/kernels/windows/line_patches.h"
#include "runtime/kernels/windows/patches.h"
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
        columns_(gradient_.row_stride / groups_) {}

  Tensor Compute() const {
    const int64_t most_parts =
        std::clamp<int64_t>(kPartsBytes / (size_ * sizeof(T)), 1, kMostParts);
    const int64_t part_pixels = RoundUp(std::max(DivideUp(pixels_, most_parts), kLeastPartPixels),
                                        window_.axes.back().output);
    const int64_t parts = DivideUp(pixels_, part_pixels);
    const int64_t wanted_slabs = depthwise_ ? 1 : DivideUp(workspace_.threads(), parts * groups_);
    const int64_t slab = RoundUp(DivideUp(columns_, wanted_slabs), Gemm<T>::PanelWidth());
    const int64_t tasks = parts * groups_ * DivideUp(columns_, slab);
    const double nanoseconds = 0.02 * pixels_ * size_ / tasks;
    Tensor sums = Tensor::Zeros(DTypeOf<T>(), {parts, size_}, workspace_.account());
    workspace_.ForEachRange(tasks, nanoseconds, 1, [&](int64_t begin, int64_t end) {
      for (int64_t task = begin; task < end; ++task) {
        const int64_t part = task % parts;
        const int64_t pixel = part * part_pixels;
        const int64_t column = task / parts / groups_ * slab;
        const Region region{pixel, column, std::min(part_pixels, pixels_ - pixel),
                            std::min(slab, columns_ - column)};
        T* const sum = sums.mutable_data<T>() + part * size_;
        depthwise_ ? AddDepthwise(region, sum) : AddProducts(task / parts % groups_, region, sum);
      }
    });
    if (parts > 1) sums = Reduce(Reduction::kSum, sums, AxisSet(1), {size_}, workspace_);
    return sums.Reshaped(filter_);
  }

 private:
  static constexpr int64_t kMostParts = 16;
  static constexpr int64_t kPartsBytes = 1 << 20;
  static constexpr int64_t kLeastPartPixels = 512;

  void AddDepthwise(const Region& region, T* sum) const {
    const GradientLoops<T>& loops = BestGradientLoops<T>();
    const bool joins = window_.axes.back().stride == 1 && IsThin(window_, columns_);
    const auto loop = joins ? loops.joined_depthwise_filter : loops.depthwise_filter;
    window_.ForEachRun(region.row, region.row + region.rows, [&](const WindowRun& run) {
      if (run.position.back() == 0) workspace_.CheckCancelled();
      loop({window_, run, columns_, gradient_.data, input_.data, sum});
    });
  }

  // A block of pixels at a time.
  void AddProducts(int64_t group, const Region& region, T* sum) const {
    if (groups_ == 1 && LinePatches<T>::Suit(window_, channels_, pixels_ / window_.outputs())) {
      return AddByLines(region, sum);
    }
    const int64_t patch_bytes = window_.IsPointwise() ? 0 : patch_size_ * sizeof(T);
    const int64_t step = std::max<int64_t>(RowsPerBlock(patch_bytes), 128);
    const Buffer scratch = workspace_.Scratch(std::min(step, region.rows) * patch_bytes);
    const Interval columns{group * columns_ + region.column, region.columns};
    for (int64_t first = region.row, end = first + region.rows; first < end; first += step) {
      workspace_.CheckCancelled();
      const Interval pixels{first, std::min(step, end - first)};
      AddProduct(
          PatchesOf(input_.From(0, group * channels_), channels_, window_, pixels, scratch.as<T>()),
          patch_size_, pixels, columns, sum);
    }
  }

  void AddByLines(const Region& region, T* sum) const {
    const LinePatches<T> lines(input_, window_, workspace_);
    lines.ForEachBand({region.row, region.rows}, [&](Interval band) {
      lines.ForEachTapLine(band, [&](int64_t line, Matrix<const T> patches, Interval pixels) {
        AddProduct(patches, lines.depth(), pixels, {region.column, region.columns},
                   sum + line * lines.depth() * columns_);
      });
    });
  }

  // The transposed patches times the gradient.
  void AddProduct(Matrix<const T> patches, int64_t patch_size, Interval pixels, Interval columns,
                  T* sum) const {
    Gemm<T>::Run({.rows = patch_size,
                  .depth = pixels.count,
                  .columns = columns.count,
                  .a = patches.Transposed(),
                  .b = gradient_.From(pixels.first, columns.first),
                  .c = {sum + columns.first, gradient_.row_stride},
                  .accumulate = true},
                 workspace_.Serial());
  }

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
};

}  // namespace

Tensor ConvolutionFilterGradient(const Tensor& input, const Tensor& gradient, const Window& window,
                                 const Shape& filter, const Workspace& workspace) {
  if (gradient.size() == 0 || input.size() == 0) {
    return Tensor::Zeros(input.dtype(), filter, workspace.account());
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
