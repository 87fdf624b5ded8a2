#include "runtime/kernels/linalg/matrices.h"

#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/products/matmul.h"
#include "runtime/kernels/products/matrix_batch.h"

namespace graphd::kernels {
namespace {

constexpr int64_t kElementsBetweenChecks = 1 << 16;

// One side of each copy runs against the order of its memory; bands keep it in the cache.
template <class Visitor>
void ForEachElement(int64_t rows, int64_t columns, Visitor visit) {
  constexpr int64_t kBand = 8;
  int64_t until_check = kElementsBetweenChecks;
  for (int64_t first = 0; first < rows; first += kBand) {
    for (int64_t j = 0; j < columns; ++j) {
      // Each column of the first band may lie in a fresh page.
      if ((until_check -= first == 0 ? 64 * kBand : kBand) < 0) {
        until_check = kElementsBetweenChecks;
        EigenScope::CheckCancelled();
      }
      for (int64_t i = first; i < std::min(rows, first + kBand); ++i) visit(i, j);
    }
  }
}

void CastInStretches(const void* from, DType from_type, void* to, DType to_type, int64_t count) {
  const auto cast = FindCastLoop(from_type, to_type);
  for (int64_t i = 0; i < count; i += kElementsBetweenChecks) {
    if (i > 0) EigenScope::CheckCancelled();
    cast(static_cast<const std::byte*>(from) + i * SizeOf(from_type),
         static_cast<std::byte*>(to) + i * SizeOf(to_type),
         std::min(kElementsBetweenChecks, count - i));
  }
}

}  // namespace

MatrixXd NewIdentity(int64_t rows, int64_t columns) {
  MatrixXd matrix(rows, columns);
  for (int64_t i = 0; i < matrix.size(); i += kElementsBetweenChecks) {
    if (i > 0) EigenScope::CheckCancelled();
    std::fill_n(matrix.data() + i, std::min(kElementsBetweenChecks, matrix.size() - i), 0.0);
  }
  matrix.diagonal().setOnes();
  return matrix;
}

MatrixXd BatchItem::Read(const Tensor& input) const {
  MatrixXd matrix(RowsOf(input), ColumnsOf(input));
  if (matrix.size() == 0) return matrix;
  Dispatch<float, double>(input.dtype(), [&]<class T>(T) {
    const Matrix<const T> from = MatrixBatch(input, shape_).At<T>(index_);
    ForEachElement(matrix.rows(), matrix.cols(),
                   [&](int64_t i, int64_t j) { matrix(i, j) = from(i, j); });
  });
  return matrix;
}

void BatchItem::Write(const Eigen::Ref<const MatrixXd>& matrix, Tensor& output) const {
  if (matrix.size() == 0) return;
  Dispatch<float, double>(output.dtype(), [&]<class T>(T) {
    const Matrix<T> to{output.mutable_data<T>() + index_ * matrix.size(), matrix.cols()};
    ForEachElement(matrix.rows(), matrix.cols(),
                   [&](int64_t i, int64_t j) { to(i, j) = static_cast<T>(matrix(i, j)); });
  });
}

MatrixXd BatchItem::ReadTransposed(const Tensor& input) const {
  if (!input.dense() || input.size() == 0) return Read(TransposeMatrices(input));
  MatrixXd transpose(ColumnsOf(input), RowsOf(input));
  Dispatch<float, double>(input.dtype(), [&]<class T>(T) {
    const T* from = MatrixBatch(input, shape_).At<T>(index_).data;
    CastInStretches(from, input.dtype(), transpose.data(), DType::kFloat64, transpose.size());
  });
  return transpose;
}

void BatchItem::WriteTransposed(const MatrixXd& transpose, Tensor& output) const {
  if (transpose.size() == 0) return;
  std::byte* to = output.mutable_data() + index_ * transpose.size() * SizeOf(output.dtype());
  CastInStretches(transpose.data(), DType::kFloat64, to, output.dtype(), transpose.size());
}

void ForEachItem(const Shape& shape, ItemCost cost, const Workspace& workspace,
                 absl::FunctionRef<void(const BatchItem&)> visit) {
  const int64_t count = Shape(Dims(shape.begin(), shape.end() - 2)).num_elements();
  workspace.ForEachRange(count, 300 + cost.multiply_adds / 4, 1, [&](int64_t begin, int64_t end) {
    const EigenScope scope(workspace, cost.scratch_elements);
    for (int64_t index = begin; index < end; ++index) visit({shape, index});
  });
}

}  // namespace graphd::kernels
