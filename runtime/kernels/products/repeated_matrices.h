#pragma once

#include <mutex>
#include <optional>

#include "runtime/kernels/products/matrix_batch.h"

namespace graphd::kernels {

// Models with grouped queries repeat each head of their cache for several query heads, which no
// strides can express. This buffer stands for the copies. Attention finds each matrix in the
// original, and for any other reader they are made after all.
class RepeatedMatrices : public Buffer {
 public:
  // `source` in another shape with the same matrices, if it repeats some along a leading axis.
  static std::optional<Tensor> Of(const Tensor& source, const Shape& shape, const Account& account);
  // Null unless the matrices of `view` are those of such a buffer, transposed or not.
  static const RepeatedMatrices* Behind(const Tensor& view);

  RepeatedMatrices(Tensor source, Account account);

  // The matrix of such a `view` that starts `offset` elements after its first.
  template <class T>
  Matrix<const T> At(const Tensor& view, int64_t offset) const {
    const int64_t size = rows_ * columns_;
    const Matrix<const T> matrix = matrices_.At<T>((view.offset() / sizeof(T) + offset) / size);
    return IsUpright(view) ? matrix : matrix.Transposed();
  }

 private:
  bool IsUpright(const Tensor& view) const {
    return HasMatrices(view, {rows_, columns_}, {columns_, 1});
  }
  static bool HasMatrices(const Tensor& view, std::array<int64_t, 2> dims,
                          std::array<int64_t, 2> strides);
  std::byte* Locate() const override;

  const Tensor source_;
  const int64_t rows_;
  const int64_t columns_;
  const MatrixBatch matrices_;
  const Account payer_;
  mutable std::mutex mutex_;
  mutable Tensor copies_;
};

}  // namespace graphd::kernels
