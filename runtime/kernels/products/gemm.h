#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <optional>

#include "runtime/kernels/workspace.h"

// One matrix product on one thread, for T of float, double, uint32_t and uint64_t. matmul.h adds
// tensors, batches and threads.
namespace graphd::kernels {

template <class T>
struct Matrix {
  T* data;
  int64_t row_stride;
  int64_t column_stride = 1;

  T& operator()(int64_t row, int64_t column) const {
    return data[row * row_stride + column * column_stride];
  }
  Matrix From(int64_t row, int64_t column) const {
    return {&(*this)(row, column), row_stride, column_stride};
  }
  Matrix Transposed() const { return {data, column_stride, row_stride}; }
};

// A rectangle of a product's result.
struct Region {
  int64_t row;
  int64_t column;
  int64_t rows;
  int64_t columns;
};

// c = a b, where a is rows x depth and b is depth x columns. No size is zero, the elements of a
// row of c are adjacent, and c overlaps neither operand.
template <class T>
struct Product {
  int64_t rows;
  int64_t depth;
  int64_t columns;
  Matrix<const T> a;
  Matrix<const T> b;
  Matrix<T> c;
  bool accumulate = false;      // Adds to c instead of overwriting it.
  const T* packed_b = nullptr;  // From PackB, in place of b.
};

// Hears of each finished region, once, while it is still in the cache.
using RegionCallback = std::optional<absl::FunctionRef<void(const Region&)>>;

template <class T>
struct Gemm {
  // Computes one region of the result, which starts at a multiple of PanelWidth() columns.
  static void Run(const Product<T>& product, const Region& region, const Workspace& workspace,
                  RegionCallback finished = std::nullopt);
  static void Run(const Product<T>& product, const Workspace& workspace) {
    Run(product, {0, 0, product.rows, product.columns}, workspace);
  }

  // Packing cuts b into panels of this many columns, and makes each panel contiguous.
  static int64_t PanelWidth();
  static int64_t PackedBytes(const Product<T>& product);
  static void PackB(const Product<T>& product, T* packed, const Workspace& workspace);
  // To a matrix in row-major order.
  static void UnpackB(const T* packed, int64_t depth, int64_t columns, T* b);
};

}  // namespace graphd::kernels
