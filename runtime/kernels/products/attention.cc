#include "runtime/kernels/products/attention.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/new_tensors.h"
#include "runtime/kernels/movement/views.h"
#include "runtime/kernels/products/epilogue.h"
#include "runtime/kernels/products/matrix_batch.h"
#include "runtime/kernels/products/repeated_matrices.h"
#include "runtime/kernels/reductions/normalize.h"
#include "runtime/kernels/rounding.h"

namespace graphd::kernels {
namespace {

// A task takes as many rows as keep its scores in the cache, but enough to pay for packing keys.
constexpr int64_t kScoreBytes = 256 << 10;
constexpr int64_t kLeastTaskRows = 64;

int64_t DimFromEnd(const Tensor& tensor, int axis) { return tensor.dim(tensor.rank() + axis); }

// The same leading axes, with matrices of the given size.
Tensor WithMatrices(const Tensor& tensor, int64_t rows, int64_t columns) {
  return BroadcastView(tensor, Broadcast(tensor.shape(), {rows, columns}));
}

Tensor MaskWithContiguousRows(const Tensor& mask, int64_t rows, int64_t positions,
                              const Workspace& workspace) {
  const Tensor wide = WithMatrices(mask, 1, positions);
  return WithMatrices(wide.strides().back() == 1 ? wide : Dense(wide, workspace), rows, positions);
}

// Heads that lie side by side in the rows of `values` do so in the result too: a model goes on to
// join them, which then copies nothing.
Tensor AllocateLike(const Tensor& values, const Shape& shape, const Account& account) {
  const int heads = shape.rank() - 3;
  const Dims strides = values.strides();
  if (values.rank() != shape.rank() || heads < 0 || strides[heads] >= strides[heads + 1]) {
    return Tensor::Allocate(values.dtype(), shape, account);
  }
  Shape joined = shape;
  std::swap(joined[heads], joined[heads + 1]);
  Dims split = DenseStrides(joined);
  std::swap(split[heads], split[heads + 1]);
  return Tensor::Allocate(values.dtype(), joined, account).View(shape, std::move(split));
}

// The keys or the values of each head.
class Cache {
 public:
  Cache(const Tensor& tensor, const Shape& result)
      : tensor_(tensor), matrices_(tensor, result), repeated_(RepeatedMatrices::Behind(tensor)) {}

  template <class T>
  Matrix<const T> At(int64_t head) const {
    return repeated_ != nullptr ? repeated_->At<T>(tensor_, matrices_.Offset(head))
                                : matrices_.At<T>(head);
  }

 private:
  const Tensor& tensor_;
  const MatrixBatch matrices_;
  const RepeatedMatrices* const repeated_;
};

// Attends for a few rows of one head at a time.
template <class T>
class Heads {
 public:
  Heads(const AttentionInputs& inputs, Tensor& output)
      : inputs_(inputs),
        output_(output),
        queries_(inputs.queries, output.shape()),
        keys_(inputs.keys, output.shape()),
        values_(inputs.values, output.shape()),
        results_(output, output.shape()) {
    if (inputs.mask != nullptr) masks_.emplace(*inputs.mask, output.shape());
  }

  // `scores` is scratch, and its shape says how many rows to take.
  void Attend(int64_t head, int64_t first_row, Tensor scores, const Workspace& workspace) const {
    const int64_t rows = scores.dim(0);
    const int64_t positions = scores.dim(1);
    const Matrix<T> weights{scores.mutable_data<T>(), positions};
    Gemm<T>::Run({rows, DimFromEnd(inputs_.queries, -1), positions,
                  queries_.At<T>(head).From(first_row, 0), keys_.At<T>(head), weights},
                 workspace);

    Epilogue<T> epilogue{.c = weights, .scale = static_cast<T>(inputs_.scale)};
    if (masks_) epilogue.bias = masks_->At<T>(head).From(first_row, 0);
    scale_and_mask_(epilogue, {0, 0, rows, positions});
    Softmax(scores, scores, workspace);
    // One NaN makes a softmax's whole row NaN.
    for (int64_t i = 0; inputs_.zeroes_nan && i < rows; ++i) {
      if (std::isnan(weights(i, 0))) std::fill_n(&weights(i, 0), positions, T{});
    }

    const Matrix<const T> result = results_.At<T>(head).From(first_row, 0);
    Gemm<T>::Run({rows,
                  positions,
                  DimFromEnd(output_, -1),
                  {weights.data, positions},
                  values_.At<T>(head),
                  {const_cast<T*>(result.data), result.row_stride}},
                 workspace);
  }

 private:
  const AttentionInputs& inputs_;
  const Tensor& output_;
  const MatrixBatch queries_;
  const Cache keys_;
  const Cache values_;
  const MatrixBatch results_;
  std::optional<MatrixBatch> masks_;
  const EpilogueLoop<T> scale_and_mask_ = FindEpilogueLoop<T>(std::nullopt);
};

template <class T>
void AttendInTasks(const AttentionInputs& inputs, Tensor& output, const Workspace& workspace) {
  const int64_t rows = DimFromEnd(output, -2);
  const int64_t positions = DimFromEnd(inputs.keys, -1);
  const int64_t count = output.size() / (rows * DimFromEnd(output, -1));
  const int64_t most_rows = std::max<int64_t>(kScoreBytes / sizeof(T) / positions, kLeastTaskRows);
  const int64_t task_rows =
      DivideUp(rows, std::max(DivideUp(rows, most_rows), DivideUp(workspace.threads(), count)));
  const int64_t parts = DivideUp(rows, task_rows);
  const double multiply_adds = DimFromEnd(inputs.queries, -1) + DimFromEnd(output, -1);
  // Reading the keys and values costs as much as a few more rows.
  const double nanoseconds =
      300 + sizeof(T) * (0.1 + multiply_adds / 300) * (task_rows + 4) * positions;

  const Heads<T> heads(inputs, output);
  workspace.ForEachRange(count * parts, nanoseconds, 1, [&](int64_t begin, int64_t end) {
    const Tensor scores =
        Tensor::Allocate(output.dtype(), {task_rows, positions}, workspace.account());
    for (int64_t task = begin; task < end; ++task) {
      const int64_t first_row = task % parts * task_rows;
      heads.Attend(task / parts, first_row,
                   Narrowed(scores, 0, 0, std::min(task_rows, rows - first_row)),
                   workspace.Serial());
    }
  });
}

}  // namespace

Tensor Attention(const AttentionInputs& inputs, const Shape& shape, const Workspace& workspace) {
  const DType dtype = inputs.values.dtype();
  const int64_t rows = shape[shape.rank() - 2];
  const int64_t positions = DimFromEnd(inputs.values, -2);
  if (positions == 0) return Zeros(dtype, shape, workspace);
  if (inputs.queries.size() == 0) {  // Without depth, the product is that of two zeros.
    const Tensor zero = Tensor::Zeros(dtype, {1, 1}, workspace.account());
    return Attention({zero, zero, inputs.values, inputs.mask, inputs.scale, inputs.zeroes_nan},
                     shape, workspace);
  }

  const Tensor queries = WithMatrices(inputs.queries, rows, 1);
  const Tensor keys = WithMatrices(inputs.keys, 1, positions);
  Tensor mask;
  if (inputs.mask != nullptr)
    mask = MaskWithContiguousRows(*inputs.mask, rows, positions, workspace);
  Tensor output = AllocateLike(inputs.values, shape, workspace.account());
  Dispatch<float, double>(dtype, [&]<class T>(T) {
    AttendInTasks<T>(
        {queries, keys, inputs.values, mask ? &mask : nullptr, inputs.scale, inputs.zeroes_nan},
        output, workspace);
  });
  return output;
}

}  // namespace graphd::kernels
