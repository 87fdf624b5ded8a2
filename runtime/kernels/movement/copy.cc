#include "runtime/kernels/movement/copy.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "runtime/kernels/movement/copy_block.h"
#include "runtime/kernels/movement/copy_bytes.h"
#include "runtime/kernels/movement/new_tensors.h"
#include "runtime/kernels/movement/views.h"
#include "runtime/kernels/rounding.h"

namespace graphd::kernels {
namespace {

constexpr int64_t kLargestElement = 16;
// A block's source and target stay in the first-level cache together.
constexpr int64_t kBlockBytes = 16 << 10;
// A transposed block reads and writes a few whole cache lines in each place.
constexpr int64_t kTransposedRunBytes = 256;
constexpr int64_t kTinyMatrixBytes = 128;
constexpr double kScatteredElementNanoseconds = 0.3;

using Axes = absl::InlinedVector<CopyAxis, 6>;

// The fewest loops that make the same copy, outermost first, in the order of the target's memory.
Axes CollapseAxes(const Tensor& from, const Tensor& to) {
  const auto element = static_cast<int64_t>(SizeOf(from.dtype()));
  const Dims from_strides = from.strides();
  const Dims to_strides = to.strides();
  Dims order(from.rank());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), [&](int64_t i) { return std::abs(to_strides[i]); });
  Axes axes;
  for (const int64_t i : order) {
    const CopyAxis axis{from.shape().dims()[i], from_strides[i] * element, to_strides[i] * element};
    if (axis.size == 1) continue;
    if (!axes.empty() && axes.back().from_stride == axis.size * axis.from_stride &&
        axes.back().to_stride == axis.size * axis.to_stride) {
      axes.back() = {axes.back().size * axis.size, axis.from_stride, axis.to_stride};
    } else {
      axes.push_back(axis);
    }
  }
  return axes;
}

// A copy as a stack of matrices, each cut into blocks that suit the cache.
class BlockedCopy {
 public:
  BlockedCopy(const Tensor& from, Tensor& to)
      : outer_(CollapseAxes(from, to)),
        matrix_{from.data(), to.mutable_data(), static_cast<int64_t>(SizeOf(from.dtype()))} {
    ChooseColumns();
    ChooseRows();
    ChooseLayers();
    ChooseKernel();
  }

  void Run(const Workspace& workspace) {
    const int64_t elements = layers_.size * matrix_.rows.size * matrix_.columns.size;
    if (outer_.empty() && elements * matrix_.element <= kBlockBytes) return CopyLayers(matrix_);
    CutIntoBlocks();
    int64_t blocks = 1;
    for (const CopyAxis& axis : outer_) blocks *= axis.size;
    workspace.ForEachRange(blocks, BlockNanoseconds(), 1,
                           [&](int64_t begin, int64_t end) { CopyBlocks(begin, end); });
  }

 private:
  CopyAxis TakeInnermost() {
    if (outer_.empty()) return {};
    const CopyAxis axis = outer_.back();
    outer_.pop_back();
    return axis;
  }

  bool ColumnsStep(int64_t from_stride) const {
    return matrix_.columns.from_stride == from_stride &&
           matrix_.columns.to_stride == matrix_.element;
  }

  // A run that one instruction can move counts as one element.
  void ChooseColumns() {
    matrix_.columns = TakeInnermost();
    const int64_t run = matrix_.columns.size * matrix_.element;
    if (ColumnsStep(matrix_.element) && run <= kLargestElement &&
        std::has_single_bit<uint64_t>(run)) {
      matrix_.element = run;
      matrix_.columns = TakeInnermost();
    }
  }

  // If the columns jump through the source, the rows should be the axis that does not.
  void ChooseRows() {
    const auto adjacent = std::ranges::find(outer_, matrix_.element, &CopyAxis::from_stride);
    if (std::abs(matrix_.columns.from_stride) > matrix_.element && adjacent != outer_.end()) {
      std::rotate(adjacent, adjacent + 1, outer_.end());
    }
    matrix_.rows = TakeInnermost();
  }

  // A tiny matrix is not worth a call: the next axis out gives the rows, and its own become layers.
  void ChooseLayers() {
    const auto& [from, to, element, rows, columns] = matrix_;
    if (outer_.empty() || outer_.back().size <= rows.size) return;
    if (rows.size * columns.size * element <= kTinyMatrixBytes) {
      layers_ = std::exchange(matrix_.rows, TakeInnermost());
    }
  }

  void ChooseKernel() {
    if (ColumnsStep(matrix_.element)) {
      kernel_ = CopyRuns;
    } else if (ColumnsStep(0)) {
      kernel_ = CopyRepeated;
    } else if (ColumnsStep(-matrix_.element)) {
      kernel_ = CopyReversed;
    } else if (matrix_.columns.to_stride == matrix_.element &&
               matrix_.rows.from_stride == matrix_.element) {
      kernel_ = CopyTransposed;
    }
  }

  // Adds two outer axes, which step from block to block.
  void CutIntoBlocks() {
    const CopyAxis& rows = matrix_.rows;
    const CopyAxis& columns = matrix_.columns;
    const int64_t elements = kBlockBytes / matrix_.element / layers_.size;
    const int64_t least_rows =
        kernel_ == CopyTransposed ? std::min(rows.size, kTransposedRunBytes / matrix_.element) : 1;
    block_columns_ = std::clamp<int64_t>(elements / least_rows, 1, columns.size);
    block_rows_ = std::min(rows.size, elements / block_columns_);
    for (const auto& [axis, step] : {std::pair(rows, block_rows_), {columns, block_columns_}}) {
      outer_.push_back({DivideUp(axis.size, step), step * axis.from_stride, step * axis.to_stride});
    }
  }

  double BlockNanoseconds() const {
    const int64_t elements = block_rows_ * block_columns_;
    const int64_t scattered = kernel_ == CopyElements ? elements : block_rows_;
    const double passes = kernel_ == CopyTransposed ? 2 : 1;
    return layers_.size * (5 + passes * CopyNanoseconds(elements * matrix_.element) +
                           kScatteredElementNanoseconds * scattered);
  }

  void CopyBlocks(int64_t begin, int64_t end) const {
    const int last = static_cast<int>(outer_.size()) - 1;
    CopyBlock block = matrix_;
    Dims position(outer_.size(), 0);
    const auto advance = [&](int axis, int64_t steps) {
      position[axis] += steps;
      block.from += steps * outer_[axis].from_stride;
      block.to += steps * outer_[axis].to_stride;
    };
    int64_t rest = begin;
    for (int axis = last; rest > 0; rest /= outer_[axis--].size) {
      advance(axis, rest % outer_[axis].size);
    }
    for (int64_t i = begin; i < end; ++i) {
      if (i > begin) {
        int axis = last;
        for (; position[axis] + 1 == outer_[axis].size; --axis) advance(axis, -position[axis]);
        advance(axis, 1);
      }
      block.rows.size = std::min(block_rows_, matrix_.rows.size - position[last - 1] * block_rows_);
      block.columns.size =
          std::min(block_columns_, matrix_.columns.size - position[last] * block_columns_);
      CopyLayers(block);
    }
  }

  void CopyLayers(CopyBlock block) const {
    for (int64_t i = 0; i < layers_.size; ++i) {
      kernel_(block);
      block.from += layers_.from_stride;
      block.to += layers_.to_stride;
    }
  }

  Axes outer_;
  CopyAxis layers_;
  CopyBlock matrix_;
  void (*kernel_)(const CopyBlock&) = CopyElements;
  int64_t block_rows_ = 0;
  int64_t block_columns_ = 0;
};

}  // namespace

void Copy(const Tensor& from, Tensor& to, const Workspace& workspace) {
  if (!from.dense() || !to.dense()) return BlockedCopy(from, to).Run(workspace);
  workspace.ForEachRange(from.bytes(), CopyNanoseconds(1), Buffer::kAlignment,
                         [&](int64_t begin, int64_t end) {
                           CopyBytes(from.data() + begin, to.mutable_data() + begin, end - begin);
                         });
}

void Fill(const Tensor& value, Tensor& to, const Workspace& workspace) {
  Copy(BroadcastView(value, to.shape()), to, workspace);
}

Tensor Clone(const Tensor& tensor, const Workspace& workspace) {
  Tensor copy = Tensor::Allocate(tensor.dtype(), tensor.shape(), workspace.account());
  Copy(tensor, copy, workspace);
  if (copy.dtype() == DType::kString) copy = OwningStrings(copy, workspace);
  copy.set_device(tensor.device());
  return copy;
}

Tensor Compact(const Tensor& tensor, const Workspace& workspace) {
  int64_t used = tensor.bytes();
  if (tensor.dense() && tensor.dtype() == DType::kString) {
    for (const std::string_view string : tensor.values<std::string_view>()) used += string.size();
  }
  const bool wasteful = 2 * used < tensor.buffer()->bytes();
  return wasteful ? Clone(tensor, workspace) : Dense(tensor, workspace);
}

}  // namespace graphd::kernels
