#pragma once

// Include this before any decomposition. Eigen is compiled for the oldest processor and knows
// nothing of cancellation, so we take over its inner loops where it lets a BLAS do so: products go
// to our GEMM, with its vectors and threads, and the symmetric ones to loops of our own.

#include <Eigen/Core>

#include "runtime/kernels/linalg/symmetric.h"
#include "runtime/kernels/products/gemm.h"

namespace graphd::kernels {

// Lends a workspace to the Eigen calls that this thread makes meanwhile.
class EigenScope {
 public:
  // Eigen allocates by itself, so the account is charged a bound of that: `elements` doubles.
  EigenScope(const Workspace& workspace, int64_t elements);
  EigenScope(const EigenScope&) = delete;
  EigenScope& operator=(const EigenScope&) = delete;
  ~EigenScope();

  static void CheckCancelled();
  // c += scale a b.
  static void AddProduct(Product<double> product, double scale);

 private:
  const Workspace& workspace_;
  const int64_t bytes_;
  const Workspace* outer_;
};

template <int kOrder>
Matrix<const double> TransposeOf(const double* data, int64_t stride) {
  return kOrder == Eigen::ColMajor ? Matrix<const double>{data, stride, 1}
                                   : Matrix<const double>{data, 1, stride};
}

}  // namespace graphd::kernels

// Eigen's results are column-major and ours are row-major, so the products are transposed.
namespace Eigen::internal {

template <int kLeftOrder, bool kLeftConjugate, int kRightOrder, bool kRightConjugate>
struct general_matrix_matrix_product<Index, double, kLeftOrder, kLeftConjugate, double, kRightOrder,
                                     kRightConjugate, ColMajor, 1> {
  using Traits = gebp_traits<double, double>;

  static void run(Index rows, Index columns, Index depth, const double* left, Index left_stride,
                  const double* right, Index right_stride, double* result, Index /*step*/,
                  Index result_stride, double scale, level3_blocking<double, double>&,
                  GemmParallelInfo<Index>* = nullptr) {
    using namespace graphd::kernels;
    EigenScope::AddProduct({columns,
                            depth,
                            rows,
                            TransposeOf<kRightOrder>(right, right_stride),
                            TransposeOf<kLeftOrder>(left, left_stride),
                            {result, result_stride}},
                           scale);
  }
};

// The triangles are blocks of reflections: long and narrow, so that their zeros hardly count.
template <int kMode, int kLeftOrder, bool kLeftConjugate, int kRightOrder, bool kRightConjugate>
struct product_triangular_matrix_matrix<double, Index, kMode, /*LhsIsTriangular=*/true, kLeftOrder,
                                        kLeftConjugate, kRightOrder, kRightConjugate, ColMajor, 1,
                                        Specialized> {
  static void run(Index rows, Index columns, Index depth, const double* left, Index left_stride,
                  auto&&... rest) {
    using Dense = Eigen::Matrix<double, Dynamic, Dynamic, kLeftOrder>;
    const Map<const Dense, Unaligned, OuterStride<>> stored(left, rows, depth, left_stride);
    const Dense filled = stored.template triangularView<kMode>();
    general_matrix_matrix_product<Index, double, kLeftOrder, false, double, kRightOrder, false,
                                  ColMajor, 1>::run(rows, columns, depth, filled.data(),
                                                    filled.outerStride(), rest...);
  }
};

template <int kOrder, bool kLeftConjugate, class Vector, bool kRightConjugate>
struct MatrixVectorHook {
  using Mapper = const_blas_data_mapper<double, Index, kOrder>;
  using Own = general_matrix_vector_product<Index, double, Mapper, kOrder, kLeftConjugate, double,
                                            Vector, kRightConjugate, BuiltIn>;

  static void run(Index rows, Index depth, const Mapper& matrix, const Vector& vector,
                  double* result, Index step, double scale) {
    using namespace graphd::kernels;
    constexpr Index kWorthTheCall = 2048;
    if (step != 1 || rows * depth < kWorthTheCall) {
      return Own::run(rows, depth, matrix, vector, result, step, scale);
    }
    EigenScope::AddProduct({1,
                            depth,
                            rows,
                            {vector.data(), 1, &vector(1, 0) - &vector(0, 0)},
                            TransposeOf<kOrder>(matrix.data(), matrix.stride()),
                            {result, rows}},
                           scale);
  }
};

template <bool kLeftConjugate, class Vector, bool kRightConjugate>
struct general_matrix_vector_product<Index, double, const_blas_data_mapper<double, Index, ColMajor>,
                                     ColMajor, kLeftConjugate, double, Vector, kRightConjugate,
                                     Specialized>
    : MatrixVectorHook<ColMajor, kLeftConjugate, Vector, kRightConjugate> {};

template <bool kLeftConjugate, class Vector, bool kRightConjugate>
struct general_matrix_vector_product<Index, double, const_blas_data_mapper<double, Index, RowMajor>,
                                     RowMajor, kLeftConjugate, double, Vector, kRightConjugate,
                                     Specialized>
    : MatrixVectorHook<RowMajor, kLeftConjugate, Vector, kRightConjugate> {};

template <bool kLeftConjugate, bool kRightConjugate>
struct selfadjoint_matrix_vector_product<double, Index, ColMajor, Lower, kLeftConjugate,
                                         kRightConjugate, Specialized> {
  static void run(auto... arguments) {
    graphd::kernels::EigenScope::CheckCancelled();
    graphd::kernels::AddSymmetricProduct(arguments...);
  }
};

template <class U, class V>
struct selfadjoint_rank2_update_selector<double, Index, U, V, Lower> {
  static_assert(U::InnerStrideAtCompileTime == 1 && V::InnerStrideAtCompileTime == 1);

  static void run(double* matrix, Index stride, const U& u, const V& v, double scale) {
    graphd::kernels::AddOuterProducts(u.size(), matrix, stride, u.data(), v.data(), scale);
  }
};

}  // namespace Eigen::internal
