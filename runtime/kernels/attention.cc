#include "runtime/kernels/attention.h"

#include <algorithm>
#include <utility>

#include "runtime/kernels/copy.h"
#include "runtime/kernels/epilogue.h"
#include "runtime/kernels/matrix_batch.h"
#include "runtime/kernels/normalize.h"
#include "runtime/kernels/rounding.h"
#include "runtime/kernels/views.h"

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

template <class T>
void Attend(const AttentionInputs& inputs, Tensor& output, const Workspace& workspace) {
  const int64_t rows = DimFromEnd(output, -2);
  const int64_t columns = DimFromEnd(output, -1);
  const int64_t depth = DimFromEnd(inputs.queries, -1);
  const int64_t positions = DimFromEnd(inputs.keys, -1);
  const MatrixBatch queries(inputs.queries, output.shape());
  const MatrixBatch keys(inputs.keys, output.shape());
  const MatrixBatch values(inputs.values, output.shape());
  const MatrixBatch results(output, output.shape());
  std::optional<MatrixBatch> masks;
  if (inputs.mask != nullptr) masks.emplace(*inputs.mask, output.shape());
  const EpilogueLoop<T> adjust = FindEpilogueLoop<T>(std::nullopt);

  const auto attend = [&](int64_t head, int64_t first_row, Tensor scores) {
    const int64_t count = scores.dim(0);
    const Matrix<T> c{scores.mutable_data<T>(), positions};
    Gemm<T>::Run(
        {count, depth, positions, queries.At<T>(head).From(first_row, 0), keys.At<T>(head), c},
        workspace);
    const Matrix<const T> mask = masks ? masks->At<T>(head).From(first_row, 0) : Matrix<const T>{};
    adjust({.c = c, .scale = static_cast<T>(inputs.scale), .bias = mask}, {0, 0, count, positions});
    Softmax(scores, scores, Workspace(workspace.account()));
    const Matrix<const T> result = results.At<T>(head).From(first_row, 0);
    Gemm<T>::Run({count,
                  positions,
                  columns,
                  {c.data, positions},
                  values.At<T>(head),
                  {const_cast<T*>(result.data), result.row_stride}},
                 workspace);
  };

  const int64_t heads = output.size() / (rows * columns);
  const int64_t rows_in_cache =
      std::max<int64_t>(kScoreBytes / sizeof(T) / positions, kLeastTaskRows);
  const int64_t wanted_parts =
      std::max(DivideUp(rows, rows_in_cache), DivideUp(workspace.threads(), heads));
  const int64_t task_rows = DivideUp(rows, wanted_parts);
  const int64_t parts = DivideUp(rows, task_rows);
  const double score_nanoseconds = sizeof(T) * (0.1 + static_cast<double>(depth + columns) / 300);
  const double nanoseconds = 300 + score_nanoseconds * (task_rows + 4) * positions;
  workspace.ForEachRange(heads * parts, nanoseconds, 1, [&](int64_t begin, int64_t end) {
    const Tensor scores =
        Tensor::Allocate(output.dtype(), {task_rows, positions}, workspace.account());
    for (int64_t task = begin; task < end; ++task) {
      const int64_t first_row = task % parts * task_rows;
      attend(task / parts, first_row,
             Narrowed(scores, 0, 0, std::min(task_rows, rows - first_row)));
    }
  });
}

}  // namespace

Tensor Attention(const AttentionInputs& inputs, const Shape& shape, const Workspace& workspace) {
  const DType dtype = inputs.values.dtype();
  const int64_t rows = shape[shape.rank() - 2];
  const int64_t positions = DimFromEnd(inputs.values, -2);
  if (positions == 0) return Tensor::Zeros(dtype, shape, workspace.account());
  if (inputs.queries.size() == 0) {  // Without depth, the product is that of two zeros.
    const Tensor zero = Tensor::Zeros(dtype, {1, 1}, workspace.account());
    return Attention({zero, zero, inputs.values, inputs.mask, inputs.scale}, shape, workspace);
  }

  const Tensor queries = WithMatrices(inputs.queries, rows, 1);
  const Tensor keys = WithMatrices(inputs.keys, 1, positions);
  Tensor mask;
  if (inputs.mask != nullptr)
    mask = MaskWithContiguousRows(*inputs.mask, rows, positions, workspace);
  Tensor output = AllocateLike(inputs.values, shape, workspace.account());
  Dispatch<float, double>(dtype, [&]<class T>(T) {
    Attend<T>({queries, keys, inputs.values, mask ? &mask : nullptr, inputs.scale}, output,
              workspace);
  });
  return output;
}

}  // namespace graphd::kernels
