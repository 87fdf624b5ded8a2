// The elements are small integers, so every order of summation gives the same, exact result.

#include <cmath>
#include <cstring>
#include <random>

#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/products/matmul.h"
#include "tests/support/fails_with.h"
#include "tests/support/vector_targets.h"

namespace graphd::kernels {
namespace {

using testing::ForEachVectorTarget;

enum class Layout { kRowMajor, kColumnMajor, kPaddedRows, kScattered, kReversed };
constexpr Layout kLayouts[] = {Layout::kRowMajor, Layout::kColumnMajor, Layout::kPaddedRows,
                               Layout::kScattered, Layout::kReversed};

struct Size {
  int64_t rows;
  int64_t depth;
  int64_t columns;
};

template <class T>
Tensor RandomTensor(Shape shape, const Account& account = UnlimitedAccount()) {
  static std::minstd_rand random(7);
  Tensor tensor = Tensor::Allocate(DTypeOf<T>(), std::move(shape), account);
  std::generate_n(tensor.mutable_data<T>(), tensor.size(),
                  [] { return static_cast<T>(static_cast<int>(random() % 9) - 4); });
  return tensor;
}

template <class T>
Tensor RandomMatrix(int64_t rows, int64_t columns, Layout layout) {
  const Shape shape{rows, columns};
  switch (layout) {
    case Layout::kRowMajor:
      return RandomTensor<T>(shape);
    case Layout::kColumnMajor:
      return TransposeMatrices(RandomTensor<T>({columns, rows}));
    case Layout::kPaddedRows:
      return RandomTensor<T>({rows, columns + 3}).View(shape, {columns + 3, 1}, 3);
    case Layout::kScattered:
      return RandomTensor<T>({rows, columns, 2}).View(shape, {2 * columns, 2}, 1);
    case Layout::kReversed:
      return RandomTensor<T>(shape).View(shape, {-columns, -1}, rows * columns - 1);
  }
  return {};
}

template <class T>
const T* MatrixAt(const Tensor& tensor, const Shape& result, int64_t index) {
  const T* data = tensor.data<T>();
  for (int back = 3; back <= tensor.rank(); index /= result[result.rank() - back++]) {
    const int axis = tensor.rank() - back;
    data += index % result[result.rank() - back] % tensor.dim(axis) * tensor.strides()[axis];
  }
  return data;
}

template <class T>
Tensor PlainProduct(const Tensor& a, const Tensor& b, const Shape& shape) {
  Tensor c = Tensor::Zeros(DTypeOf<T>(), shape);
  const int64_t rows = a.dim(a.rank() - 2);
  const int64_t depth = a.dim(a.rank() - 1);
  const int64_t columns = b.dim(b.rank() - 1);
  const int64_t a_row = a.strides()[a.rank() - 2];
  const int64_t a_column = a.strides().back();
  const int64_t b_row = b.strides()[b.rank() - 2];
  const int64_t b_column = b.strides().back();
  T* sum = c.mutable_data<T>();
  for (int64_t index = 0; index < c.size() / (rows * columns); ++index) {
    const T* x = MatrixAt<T>(a, shape, index);
    const T* y = MatrixAt<T>(b, shape, index);
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t j = 0; j < columns; ++j, ++sum) {
        for (int64_t k = 0; k < depth; ++k) {
          *sum += x[i * a_row + k * a_column] * y[k * b_row + j * b_column];
        }
      }
    }
  }
  return c;
}

// Also checks that each element is reported once, when it has its final value.
template <class T>
void CheckProduct(const Tensor& a, const Tensor& b, const Shape& shape,
                  ThreadPool* pool = nullptr) {
  INFO(ToString(a.shape()) << " by " << ToString(b.shape()));
  const Tensor expected = PlainProduct<T>(a, b, shape);
  const int64_t columns = shape[shape.rank() - 1];
  ForEachVectorTarget([&] {
    Tensor c = Tensor::Allocate(DTypeOf<T>(), shape);
    std::memset(c.mutable_data(), 0xff, c.bytes());
    std::vector<int> reports(c.size());
    const auto finished = [&](const Region& region) {
      for (int64_t row = region.row; row < region.row + region.rows; ++row) {
        const int64_t first = row * columns + region.column;
        for (int64_t i = first; i < first + region.columns; ++i) {
          reports[i] += c.data<T>()[i] == expected.data<T>()[i] ? 1 : 2;
        }
      }
    };
    MatMul(a, b, c, Workspace(UnlimitedAccount(), pool), finished);
    CHECK(std::ranges::equal(c.values<T>(), expected.values<T>()));
    CHECK(std::ranges::count(reports, 1) == c.size());
  });
}

template <class T>
void CheckSize(Size size, Layout a_layout, Layout b_layout, ThreadPool* pool = nullptr) {
  CAPTURE(a_layout, b_layout);
  const Tensor a = RandomMatrix<T>(size.rows, size.depth, a_layout);
  const Tensor b = RandomMatrix<T>(size.depth, size.columns, b_layout);
  CheckProduct<T>(a, b, {size.rows, size.columns}, pool);
  CheckProduct<T>(a, b.Frozen(), {size.rows, size.columns}, pool);
}

TEMPLATE_TEST_CASE("products are right in every layout", "[gemm]", float, double, int32_t,
                   int64_t) {
  const Size sizes[] = {{1, 1, 1},    {3, 2, 4},   {1, 131, 1}, {1, 37, 83}, {83, 37, 1},
                        {7, 35, 21},  {21, 35, 3}, {17, 1, 19}, {13, 9, 70}, {40, 5, 1},
                        {2, 19, 160}, {50, 3, 5},  {9, 8, 8},   {70, 1, 3},  {5, 300, 3}};
  for (const Size size : sizes) {
    for (const Layout a : kLayouts) {
      for (const Layout b : kLayouts) CheckSize<TestType>(size, a, b);
    }
  }
}

TEMPLATE_TEST_CASE("every size of tile is right", "[gemm]", float, double, int32_t, int64_t) {
  for (int64_t rows = 1; rows <= 9; ++rows) {
    for (int64_t columns = 1; columns <= 67; columns += 3) {
      CheckSize<TestType>({rows, 17, columns}, Layout::kRowMajor, Layout::kRowMajor);
    }
    CheckSize<TestType>({rows, 33, 9}, Layout::kRowMajor, Layout::kColumnMajor);
  }
}

TEMPLATE_TEST_CASE("products are right across blocks and threads", "[gemm]", float, double) {
  ThreadPool pool(3);
  const Size sizes[] = {{14, 1030, 115}, {1031, 3, 18},   {130, 1025, 17}, {2, 71, 4200},
                        {5, 131, 3100},  {2, 16400, 5},   {700, 300, 1},   {7, 200, 150},
                        {14, 4, 1100},   {110, 1000, 112}};
  for (const Size size : sizes) {
    CheckSize<TestType>(size, Layout::kRowMajor, Layout::kRowMajor);
    CheckSize<TestType>(size, Layout::kRowMajor, Layout::kColumnMajor, &pool);
    CheckSize<TestType>(size, Layout::kColumnMajor, Layout::kRowMajor, &pool);
  }
}

TEST_CASE("batches broadcast", "[gemm]") {
  ThreadPool pool(3);
  const auto random = [](Shape shape) { return RandomTensor<float>(std::move(shape)); };
  CheckProduct<float>(random({2, 3, 5, 19}), random({19, 70}), {2, 3, 5, 70}, &pool);
  CheckProduct<float>(random({5, 19}), random({4, 19, 7}), {4, 5, 7});
  CheckProduct<float>(random({2, 1, 5, 19}), random({3, 19, 7}), {2, 3, 5, 7});
  CheckProduct<float>(random({2, 3, 1, 19}), random({2, 1, 19, 7}), {2, 3, 1, 7});
  CheckProduct<float>(random({900, 3, 3}), random({900, 3, 2}), {900, 3, 2}, &pool);

  const Tensor heads = random({2, 15, 3, 8}).View({2, 3, 15, 8}, {360, 8, 24, 1});
  CheckProduct<float>(heads, TransposeMatrices(heads), {2, 3, 15, 15});
  CheckProduct<float>(heads, random({8, 20}), {2, 3, 15, 20});
}

TEST_CASE("a product without depth is zero", "[gemm]") {
  CheckProduct<float>(RandomTensor<float>({3, 0}), RandomTensor<float>({0, 5}), {3, 5});
}

TEST_CASE("integer products wrap", "[gemm]") {
  const std::vector<int32_t> large(20 * 20, INT32_MAX);
  const Tensor a = Tensor::Of({20, 20}, large);
  ForEachVectorTarget([&] {
    Tensor c = Tensor::Allocate(DType::kInt32, {20, 20});
    MatMul(a, a, c, Workspace());
    CHECK(std::ranges::count(c.values<int32_t>(), 20) == c.size());
  });
}

TEST_CASE("an infinity stays in its own row and column", "[gemm]") {
  const Layout layout = GENERATE(Layout::kRowMajor, Layout::kColumnMajor);
  Tensor a = RandomMatrix<float>(3, 21, Layout::kRowMajor);
  const Tensor b = Tensor::Of({21 * 7}, std::vector<float>(21 * 7, 1))
                       .View({21, 7}, layout == Layout::kRowMajor ? Dims{7, 1} : Dims{1, 21});
  a.mutable_data<float>()[21 + 14] = INFINITY;
  CheckProduct<float>(a, b, {3, 7});
}

TEST_CASE("a whole constant is held packed instead, until something reads it in place", "[gemm]") {
  const Account account = std::make_shared<MemoryAccount>();
  Tensor b = RandomTensor<float>({64, 96}, account);
  const Tensor original = Clone(b, Workspace());
  const auto bytes_after = [&](int64_t rows, const Tensor& view) {
    Tensor c = Tensor::Allocate(DType::kFloat32, {rows, view.dim(1)});
    MatMul(RandomTensor<float>({rows, view.dim(0)}), view, c, Workspace(account));
    return account->used();
  };
  CHECK(bytes_after(20, b) == b.bytes());
  b = b.Frozen();
  CHECK(bytes_after(20, b) == b.bytes());
  CHECK(bytes_after(1, b) == b.bytes());
  CHECK(bytes_after(20, b.View({32, 96}, {96, 1}, 96)) == 2 * b.bytes());
  CHECK(Identical(b, original));
}

TEST_CASE("a packed constant gives back its elements, whatever view was packed", "[gemm]") {
  const Tensor original = RandomTensor<double>({37, 101});
  for (const Tensor& view : {original, TransposeMatrices(original), original.Reshaped({101, 37}),
                             original.View({37, 101}, {-101, 1}, 3636),
                             original.View({37, 101}, {0, 1}), original.View({37, 101}, {1, 1})}) {
    const Tensor constant = Clone(original, Workspace()).Frozen();
    Tensor c = Tensor::Allocate(DType::kFloat64, {3, view.dim(1)});
    MatMul(RandomTensor<double>({3, view.dim(0)}), view.Over(constant.buffer()), c, Workspace());
    CHECK(Identical(constant, original));
  }
}

TEST_CASE("a long product can be cancelled", "[gemm]") {
  const Size size = GENERATE(Size{64, int64_t{1} << 40, 64}, Size{2, int64_t{1} << 40, 16});
  const Tensor a = RandomTensor<float>({1}).View({size.rows, size.depth}, {0, 0});
  const Tensor b = RandomTensor<float>({size.columns}).View({size.depth, size.columns}, {0, 1});
  Tensor c = Tensor::Allocate(DType::kFloat32, {size.rows, size.columns});
  Cancellation cancellation(Cancellation::Clock::now() + std::chrono::milliseconds(20));
  CHECK_FAILS(MatMul(a, b, c, Workspace(UnlimitedAccount(), nullptr, &cancellation)),
              kDeadlineExceeded);
}

}  // namespace
}  // namespace graphd::kernels
