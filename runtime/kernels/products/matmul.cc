#include "runtime/kernels/products/matmul.h"

#include <algorithm>
#include <utility>

#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/new_tensors.h"
#include "runtime/kernels/products/batcher.h"
#include "runtime/kernels/products/matrix_batch.h"
#include "runtime/kernels/products/packed_weights.h"
#include "runtime/kernels/rounding.h"

namespace graphd::kernels {
namespace {

// A part of a product is worth a thread from here on.
constexpr double kShortestPartNanoseconds = 4'000;
// Past this, more parts than threads even out their speeds at no cost that shows.
constexpr double kLongPartNanoseconds = 2'000'000;
// The same holds for a product of a few rows, however short.
constexpr int64_t kFewRows = 8;

template <class T>
double EstimateNanoseconds(const Product<T>& product) {
  const auto rows = static_cast<double>(product.rows);
  const auto depth = static_cast<double>(product.depth);
  const auto columns = static_cast<double>(product.columns);
  const double elements = rows * depth + depth * columns + rows * columns;
  return 20 + sizeof(T) * (rows * depth * columns / 300 + elements / 100);
}

int64_t PartsWanted(double nanoseconds, int64_t rows, int64_t batch, int threads) {
  if (threads == 1 || nanoseconds < 2 * kShortestPartNanoseconds) return 1;
  const double rounds = std::clamp(nanoseconds * batch / threads / kLongPartNanoseconds,
                                   rows <= kFewRows ? 4.0 : 1.0, 8.0);
  const int64_t tasks = threads * static_cast<int64_t>(rounds);
  return std::min<double>(DivideUp(tasks, batch), nanoseconds / kShortestPartNanoseconds);
}

// Equal regions that cover a result, one for each task.
class Partition {
 public:
  // For one of `batch` like products. The regions are as square as whole panels allow, since
  // those read the least of a and b.
  template <class T>
  Partition(const Product<T>& product, int64_t batch, int threads)
      : rows_(product.rows), columns_(product.columns), row_step_(rows_), column_step_(columns_) {
    const int64_t wanted = PartsWanted(EstimateNanoseconds(product), product.rows, batch, threads);
    if (wanted > 1) Split(wanted, Gemm<T>::PanelWidth());
  }

  int64_t size() const { return size_; }
  Region operator[](int64_t index) const {
    const int64_t row = index / across_ * row_step_;
    const int64_t column = index % across_ * column_step_;
    return {row, column, std::min(row_step_, rows_ - row),
            std::min(column_step_, columns_ - column)};
  }

 private:
  void Split(int64_t wanted, int64_t panel_width) {
    const int64_t panels = DivideUp(columns_, panel_width);
    for (int64_t across = 1; across <= std::min(wanted, panels); ++across) {
      const int64_t row_step = DivideUp(rows_, wanted / across);
      const int64_t column_step = std::min(columns_, DivideUp(panels, across) * panel_width);
      if (Cost(row_step, column_step) < Cost(row_step_, column_step_)) {
        row_step_ = row_step;
        column_step_ = column_step;
      }
    }
    across_ = DivideUp(columns_, column_step_);
    size_ = across_ * DivideUp(rows_, row_step_);
  }

  // Bringing in an element of an operand costs about as much as 16 multiply-adds.
  static int64_t Cost(int64_t rows, int64_t columns) {
    return rows * columns + 16 * (rows + columns);
  }

  int64_t rows_;
  int64_t columns_;
  int64_t row_step_;
  int64_t column_step_;
  int64_t across_ = 1;
  int64_t size_ = 1;
};

// Makes one tall product of those that share b and whose rows of a are evenly spaced. Returns how
// many have become one.
template <class T>
int64_t FoldBatchIntoRows(Product<T>& product, const MatrixBatch& a, const MatrixBatch& b,
                          const Shape& result) {
  int64_t folded = 1;
  for (int axis = result.rank() - 3; axis >= 0; --axis) {
    if (result[axis] == 1) continue;
    if (b.stride(axis) != 0) break;
    if (product.rows == 1) product.a.row_stride = a.stride(axis);
    if (a.stride(axis) != product.rows * product.a.row_stride) break;
    product.rows *= result[axis];
    folded *= result[axis];
  }
  return folded;
}

bool IsOneMatrix(const Tensor& tensor) {
  return tensor.size() == tensor.dim(tensor.rank() - 2) * tensor.dim(tensor.rank() - 1);
}

template <class T>
void MultiplyBatch(const Tensor& a, const Tensor& b, Tensor& c, const Workspace& workspace,
                   RegionCallback finished) {
  const MatrixBatch a_batch(a, c.shape());
  const MatrixBatch b_batch(b, c.shape());
  const int64_t columns = c.dim(c.rank() - 1);
  Product<T> first{.rows = c.dim(c.rank() - 2),
                   .depth = a.dim(a.rank() - 1),
                   .columns = columns,
                   .a = a_batch.At<T>(0),
                   .c = {c.mutable_data<T>(), columns},
                   .packed_b = IsOneMatrix(b) ? PackedConstant<T>(b, workspace) : nullptr};
  const int64_t folded = FoldBatchIntoRows(first, a_batch, b_batch, c.shape());

  const int64_t count = c.size() / (first.rows * columns);
  const Partition parts(first, count, workspace.threads());
  const auto run_task = [&](int64_t task) {
    const int64_t index = task / parts.size();
    Product<T> product = first;
    product.a.data = a_batch.At<T>(index * folded).data;
    if (product.packed_b == nullptr) product.b = b_batch.At<T>(index * folded);
    product.c.data += index * first.rows * columns;
    const auto report = [&](Region region) {
      region.row += index * first.rows;
      (*finished)(region);
    };
    Gemm<T>::Run(product, parts[task % parts.size()], workspace,
                 finished ? RegionCallback(report) : std::nullopt);
  };
  workspace.ForEachRange(count * parts.size(), EstimateNanoseconds(first) / parts.size(), 1,
                         [&](int64_t begin, int64_t end) {
                           for (int64_t task = begin; task < end; ++task) run_task(task);
                         });
}

int64_t StrideFromEnd(const Tensor& tensor, int axis) {
  return tensor.strides()[tensor.rank() + axis];
}

// Tiles read a along its rows, again for each panel of b. A matrix-vector product reads it once.
bool PaysToCopyA(const Tensor& a, int64_t columns) {
  if (a.dense() || a.dim(a.rank() - 1) == 1) return false;
  if (a.dim(a.rank() - 2) == 1) return StrideFromEnd(a, -1) != 1;
  return columns > 1 && std::abs(StrideFromEnd(a, -1)) * SizeOf(a.dtype()) > 128;
}

// A few long columns are best multiplied as dot products, for which they must be contiguous.
Tensor WithFewColumnsContiguous(const Tensor& b, int64_t rows, const Workspace& workspace) {
  const int64_t columns = b.dim(b.rank() - 1);
  const bool pays = columns == 1 ? !b.dense()
                                 : columns <= 4 && rows > 1 && b.dim(b.rank() - 2) >= 256 &&
                                       !b.buffer()->frozen();
  if (!pays || StrideFromEnd(b, -2) == 1) return b;
  return TransposeMatrices(Clone(TransposeMatrices(b), workspace));
}

// Whichever operand the weights are.
bool MultiplyInCompany(const Tensor& a, const Tensor& b, Tensor& c, const Workspace& workspace) {
  Companions* const companions = workspace.companions();
  if (companions == nullptr) return false;
  const auto kernel = [](const Tensor& x, const Tensor& y, Tensor& z, const Workspace& on) {
    MatMul(x, y, z, on);
  };
  if (b.buffer().get() == companions->weights()) {
    return IsOneMatrix(b) && companions->Multiply(a, b, c, kernel, workspace);
  }
  Tensor turned = TransposeMatrices(c);
  return a.buffer().get() == companions->weights() && IsOneMatrix(a) &&
         companions->Multiply(TransposeMatrices(b), TransposeMatrices(a), turned, kernel,
                              workspace);
}

void MultiplyAlone(const Tensor& a, const Tensor& b, Tensor& c, const Workspace& workspace,
                   RegionCallback finished) {
  Dispatch<float, double, int32_t, int64_t, uint32_t, uint64_t>(c.dtype(), [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) {
      MultiplyBatch<std::make_unsigned_t<T>>(a, b, c, workspace, finished);
    } else {
      MultiplyBatch<T>(a, b, c, workspace, finished);
    }
  });
}

}  // namespace

void MatMul(const Tensor& a, const Tensor& b, Tensor& c, const Workspace& workspace,
            RegionCallback finished) {
  const int64_t columns = c.dim(c.rank() - 1);
  if (a.size() == 0) {
    SetToZero(c, workspace);
  } else if (!MultiplyInCompany(a, b, c, workspace)) {
    return MultiplyAlone(PaysToCopyA(a, columns) ? Clone(a, workspace) : a,
                         WithFewColumnsContiguous(b, c.dim(c.rank() - 2), workspace), c, workspace,
                         finished);
  }
  if (finished) (*finished)({0, 0, c.size() / columns, columns});
}

void MatMul(const Product<double>& product, const Workspace& workspace) {
  const Partition parts(product, 1, workspace.threads());
  workspace.ForEachTask(parts.size(),
                        [&](int64_t i) { Gemm<double>::Run(product, parts[i], workspace); });
}

Tensor TransposeMatrices(const Tensor& tensor) {
  Shape shape = tensor.shape();
  Dims strides = tensor.strides();
  const int last = tensor.rank() - 1;
  std::swap(shape[last - 1], shape[last]);
  std::swap(strides[last - 1], strides[last]);
  return tensor.View(std::move(shape), std::move(strides));
}

}  // namespace graphd::kernels
