#include "runtime/kernels/movement/copy.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>

#include "runtime/kernels/movement/views.h"
#include "tests/support/fails_with.h"
#include "tests/support/vector_targets.h"

namespace graphd::kernels {
namespace {

using testing::ForEachVectorTarget;
using Random = std::mt19937_64;

// One type of each size. The strings are never read, only moved.
constexpr DType kTypes[] = {DType::kUInt8, DType::kInt16, DType::kFloat32, DType::kInt64,
                            DType::kString};

int64_t Between(Random& random, int64_t low, int64_t high) {
  return std::uniform_int_distribution<int64_t>(low, high)(random);
}

Tensor Noise(DType dtype, const Shape& shape, Random& random) {
  Tensor tensor = Tensor::Allocate(dtype, shape);
  for (int64_t i = 0; i < tensor.bytes(); i += 8) {
    const uint64_t word = random();
    std::memcpy(tensor.mutable_data() + i, &word, std::min<int64_t>(8, tensor.bytes() - i));
  }
  return tensor;
}

// Mostly dense, with here and there a swap of axes, a gap, a reversal or a broadcast.
Tensor RandomView(DType dtype, const Shape& shape, bool may_broadcast, Random& random) {
  const auto sometimes = [&] { return Between(random, 0, 5) == 0; };
  std::vector<int> order(shape.rank());
  std::iota(order.rbegin(), order.rend(), 0);
  if (sometimes() || sometimes()) std::shuffle(order.begin(), order.end(), random);
  Dims strides(shape.rank(), 0);
  int64_t extent = 1;
  int64_t offset = 0;
  for (const int axis : order) {
    if (may_broadcast && sometimes()) continue;
    if (sometimes()) extent += Between(random, 1, 3);
    strides[axis] = extent;
    if (sometimes()) {
      strides[axis] = -extent;
      offset += (shape[axis] - 1) * extent;
    }
    extent *= shape[axis];
  }
  return Noise(dtype, {extent}, random).View(shape, strides, offset);
}

// Where each element is, in row-major order.
std::vector<const std::byte*> Addresses(const Tensor& tensor) {
  std::vector<const std::byte*> addresses = {tensor.data()};
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    const int64_t stride = tensor.strides()[axis] * static_cast<int64_t>(SizeOf(tensor.dtype()));
    const int64_t dim = tensor.dim(axis);
    std::vector<const std::byte*> finer;
    for (const std::byte* address : addresses) {
      for (int64_t i = 0; i < dim; ++i) finer.push_back(address + i * stride);
    }
    addresses = std::move(finer);
  }
  return addresses;
}

// Compares the target's whole buffer, so that a write into a gap shows too.
void CheckCopy(const Tensor& from, Tensor to, const Workspace& workspace) {
  CAPTURE(ToString(from.dtype()), ToString(from.shape()), from.strides(), to.strides());
  const Buffer& buffer = *to.buffer();
  const std::vector<std::byte> before(buffer.data(), buffer.data() + buffer.bytes());
  std::vector<std::byte> expected = before;
  const auto sources = Addresses(from);
  const auto targets = Addresses(to);
  for (size_t i = 0; i < sources.size(); ++i) {
    std::memcpy(&expected[targets[i] - buffer.data()], sources[i], SizeOf(from.dtype()));
  }
  ForEachVectorTarget([&] {
    std::memcpy(buffer.data(), before.data(), before.size());
    Copy(from, to, workspace);
    REQUIRE(std::memcmp(buffer.data(), expected.data(), expected.size()) == 0);
  });
}

Shape RandomShape(Random& random, int64_t max_elements) {
  Dims dims;
  for (int64_t axes = Between(random, 0, 5); axes > 0; --axes) {
    const int64_t longest = Between(random, 0, 1) == 0 ? 4 : 150;
    dims.push_back(Between(random, 1, std::min(longest, max_elements)));
    max_elements /= dims.back();
  }
  std::shuffle(dims.begin(), dims.end(), random);
  return Shape(dims);
}

TEST_CASE("a copy between random strides equals a plain loop") {
  ThreadPool pool(3);
  const Workspace workspace(UnlimitedAccount(), &pool);
  Random random(1);
  for (const DType dtype : kTypes) {
    for (int trial = 0; trial < 400; ++trial) {
      const Shape shape = RandomShape(random, trial % 20 == 0 ? 100'000 : 3'000);
      const Tensor to =
          trial % 3 == 0 ? RandomView(dtype, shape, false, random) : Noise(dtype, shape, random);
      CheckCopy(RandomView(dtype, shape, true, random), to, workspace);
    }
  }
}

TEST_CASE("transposes, reversals and fills are right around the edges of vectors and blocks") {
  ThreadPool pool(2);
  const Workspace workspace(UnlimitedAccount(), &pool);
  Random random(2);
  const Shape shapes[] = {{2, 2},   {3, 15},  {4, 16},    {7, 17},   {15, 33}, {16, 64},
                          {17, 65}, {33, 7},  {257, 131}, {2, 9001}, {3, 33},  {4, 517},
                          {517, 2}, {129, 3}, {9001, 4},  {2, 17001}};
  for (const DType dtype : kTypes) {
    for (const Shape& shape : shapes) {
      const Tensor source = Noise(dtype, shape, random);
      const Tensor to = Noise(dtype, shape, random);
      CheckCopy(source.View(shape, {1, shape[0]}), to, workspace);
      CheckCopy(source.View(shape, {shape[1], -1}, shape[1] - 1), to, workspace);
      CheckCopy(source.View(shape, {1, 0}), to, workspace);
      CheckCopy(source.View(shape, {0, 1}), to, workspace);
    }
  }
}

TEST_CASE("a reshaped view has the elements in their order") {
  Random random(3);
  int strided_views = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    // Two groupings of the same factors.
    Shape shapes[] = {{1}, {1}};
    for (int i = 0; i < 4; ++i) {
      const int64_t factor = Between(random, 1, 4);
      for (Shape& shape : shapes) {
        if (Between(random, 0, 1) == 0) shape.push_back(1);
        shape[shape.rank() - 1] *= factor;
      }
    }
    const Tensor tensor = RandomView(DType::kInt16, shapes[0], true, random);
    REQUIRE(ReshapedView(tensor, shapes[0]).has_value());
    if (const std::optional<Tensor> view = ReshapedView(tensor, shapes[1])) {
      REQUIRE((Addresses(*view) == Addresses(tensor)));
      strided_views += !view->dense() && shapes[0] != shapes[1];
    }
  }
  CHECK(strided_views > 300);
}

TEST_CASE("a long copy can be cancelled") {
  Cancellation cancellation;
  cancellation.Cancel();
  Tensor to = Tensor::Allocate(DType::kFloat32, {1 << 22});
  CHECK_FAILS(Fill(Tensor::Scalar(1.0F), to, Workspace(UnlimitedAccount(), nullptr, &cancellation)),
              kCancelled);
}

}  // namespace
}  // namespace graphd::kernels
