// What only a C++ test can see. The results are compared with TensorFlow's in tests/conformance.

#include "runtime/kernels/linalg/linalg.h"

#include <functional>
#include <random>

#include "runtime/kernels/products/matmul.h"
#include "tests/support/fails_with.h"

namespace graphd::kernels {
namespace {

using Routine = std::function<void(const Tensor&, const Workspace&)>;

Tensor Like(const Tensor& matrix) { return Tensor::Allocate(matrix.dtype(), matrix.shape()); }
Tensor VectorLike(const Tensor& matrix) {
  return Tensor::Allocate(matrix.dtype(), {matrix.dim(0)});
}

Tensor PositiveDefinite(int64_t size) {
  std::minstd_rand random(3);
  Tensor root = Tensor::Allocate(DType::kFloat64, {size, size});
  std::generate_n(root.mutable_data<double>(), root.size(), [&] { return random() % 19 - 9.0; });
  Tensor square = Like(root);
  MatMul(root, TransposeMatrices(root), square, Workspace());
  return square;
}

const std::vector<Routine> kRoutines = {[](const Tensor& matrix, const Workspace& workspace) {
                                          Tensor inverse = Like(matrix);
                                          Invert(matrix, inverse, workspace);
                                        },
                                        [](const Tensor& matrix, const Workspace& workspace) {
                                          Tensor factor = Like(matrix);
                                          Cholesky(matrix, factor, workspace);
                                        },
                                        [](const Tensor& matrix, const Workspace& workspace) {
                                          Tensor q = Like(matrix);
                                          Tensor r = Like(matrix);
                                          Qr(matrix, q, r, workspace);
                                        },
                                        [](const Tensor& matrix, const Workspace& workspace) {
                                          Tensor values = VectorLike(matrix);
                                          Svd(matrix, values, nullptr, nullptr, workspace);
                                        },
                                        [](const Tensor& matrix, const Workspace& workspace) {
                                          Tensor values = VectorLike(matrix);
                                          SymmetricEigen(matrix, values, nullptr, workspace);
                                        }};

TEST_CASE("Eigen's scratch is charged, and refunded", "[linalg]") {
  const Routine& routine = kRoutines[GENERATE(range(size_t{0}, kRoutines.size()))];
  const Tensor matrix = PositiveDefinite(100);
  const auto tight = std::make_shared<MemoryAccount>(nullptr, matrix.bytes() - 1);
  CHECK_FAILS(routine(matrix, Workspace(tight)), kOutOfMemory);
  CHECK(tight->used() == 0);
  const auto ample = std::make_shared<MemoryAccount>(nullptr, 20 * matrix.bytes());
  routine(matrix, Workspace(ample));
  CHECK(ample->used() == 0);
}

// The caller is asked every few milliseconds whether it has gone, and says so the first time:
// which is after the work on the only matrix has begun.
TEST_CASE("the work on one matrix can be cancelled", "[linalg]") {
  static const Tensor matrix = PositiveDefinite(1800);
  const Routine& routine = kRoutines[GENERATE(range(size_t{0}, kRoutines.size()))];
  const auto account = std::make_shared<MemoryAccount>();
  Cancellation cancellation(Cancellation::kNoDeadline, [&] { return account->used() > 0; });
  CHECK_FAILS(routine(matrix, Workspace(account, nullptr, &cancellation)), kCancelled);
  CHECK(account->used() == 0);
}

}  // namespace
}  // namespace graphd::kernels
