#include "runtime/kernels/elementwise/map.h"

#include <algorithm>
#include <functional>

#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/views.h"
#include "tests/support/fails_with.h"
#include "tests/support/numbers.h"
#include "tests/support/vector_targets.h"

namespace graphd::kernels {
namespace {

using testing::ElementsOf;
using testing::VectorOf;

// Wide enough that a reference on integers cannot overflow before it is cut down.
template <class T>
using Roomy = std::conditional_t<std::is_integral_v<T>, __int128_t, T>;

// Tries each special value against each of `right`.
template <class Out, class T>
void CheckPairs(auto fn, std::vector<T> right, auto reference) {
  const std::vector<T> left = testing::SpecialValues<T>();
  const Shape shape = {std::ssize(left), std::ssize(right)};
  const Tensor column = Tensor::Of({shape[0], 1}, left);
  const Tensor row = VectorOf(right);
  std::vector<Out> expected;
  for (const Roomy<T> x : left) {
    for (const Roomy<T> y : right) expected.push_back(static_cast<Out>(reference(x, y)));
  }
  INFO("function " << static_cast<int>(fn));
  testing::ForEachVectorTarget([&] {
    Tensor output = Tensor::Allocate(DTypeOf<Out>(), shape);
    Map(FindLoop(fn, DTypeOf<T>()), {&column, &row}, output, Workspace());
    CHECK(std::ranges::equal(ElementsOf<Out>(output), expected, testing::SameValue<Out>));
  });
}

TEMPLATE_TEST_CASE("arithmetic and comparisons follow C++, but wrap and keep NaN", "", float,
                   double, int32_t, int64_t, uint64_t, int8_t, uint8_t, int16_t, uint16_t,
                   uint32_t) {
  using T = TestType;
  const std::vector<T> all = testing::SpecialValues<T>();
  CheckPairs<T>(BinaryFn::kAdd, all, std::plus());
  CheckPairs<T>(BinaryFn::kSub, all, std::minus());
  CheckPairs<T>(BinaryFn::kMul, all,
                std::multiplies<std::conditional_t<std::is_integral_v<T>, uint64_t, T>>());
  CheckPairs<T>(BinaryFn::kMaximum, all, [](auto x, auto y) { return y != y || y > x ? y : x; });
  CheckPairs<T>(BinaryFn::kMinimum, all, [](auto x, auto y) { return y != y || y < x ? y : x; });
  CheckPairs<bool>(Comparison::kEqual, all, std::equal_to());
  CheckPairs<bool>(Comparison::kNotEqual, all, std::not_equal_to());
  CheckPairs<bool>(Comparison::kLess, all, std::less());
  CheckPairs<bool>(Comparison::kLessEqual, all, std::less_equal());
  CheckPairs<bool>(Comparison::kGreater, all, std::greater());
  CheckPairs<bool>(Comparison::kGreaterEqual, all, std::greater_equal());
}

TEMPLATE_TEST_CASE("integer division wraps, and refuses zero", "", int32_t, int64_t, uint64_t) {
  using T = TestType;
  std::vector<T> divisors = testing::SpecialValues<T>();
  std::erase(divisors, 0);
  const auto floor_mod = [](auto x, auto y) { return (x % y + y) % y; };
  CheckPairs<T>(BinaryFn::kDiv, divisors, std::divides());
  CheckPairs<T>(BinaryFn::kTruncateMod, divisors, std::modulus());
  CheckPairs<T>(BinaryFn::kFloorMod, divisors, floor_mod);
  CheckPairs<T>(BinaryFn::kFloorDiv, divisors,
                [&](auto x, auto y) { return (x - floor_mod(x, y)) / y; });

  std::vector<T> one_zero(37, 5);
  one_zero[33] = 0;
  const Tensor x = VectorOf(one_zero);
  Tensor output = Tensor::Allocate(x.dtype(), x.shape());
  testing::ForEachVectorTarget([&] {
    for (const BinaryFn fn : {BinaryFn::kDiv, BinaryFn::kFloorDiv, BinaryFn::kFloorMod}) {
      CHECK_FAILS(Map(FindLoop(fn, x.dtype()), {&x, &x}, output, Workspace()), kDivisionByZero);
    }
  });
}

TEMPLATE_TEST_CASE("a loop of any length writes nothing past its end", "", uint8_t, uint16_t, float,
                   double) {
  std::mt19937_64 random(3);
  testing::ForEachVectorTarget([&] {
    for (int64_t count = 1; count < 135; ++count) {
      const auto conditions = testing::ValuesBetween<uint8_t>(0, 2, count, random);
      const auto values = testing::ValuesBetween<TestType>(0, 100, count, random);
      const TestType other = 111;
      std::vector<TestType> actual(count + 64, 222);
      std::vector<TestType> expected = actual;
      for (int64_t i = 0; i < count; ++i) expected[i] = conditions[i] != 0 ? values[i] : other;
      FindSelectLoop(DTypeOf<TestType>())
          .run({{conditions.data(), values.data(), &other},
                {false, false, true},
                actual.data(),
                count});
      REQUIRE(actual == expected);
    }
  });
}

// A view with some axes of size 1, and the others dense, padded, reversed or far apart.
Tensor RandomOperand(const Shape& shape, std::mt19937_64& random) {
  Dims dims(shape.begin() + random() % 4 / 3, shape.end());
  Dims strides(dims.size());
  int64_t extent = 1;
  int64_t offset = 0;
  for (int axis = std::ssize(dims) - 1; axis >= 0; --axis) {
    if (random() % 3 == 0) dims[axis] = 1;
    strides[axis] = extent * (random() % 6 == 0 ? 2 : 1);
    extent = strides[axis] * dims[axis];
    if (random() % 8 != 0) continue;
    offset += (dims[axis] - 1) * strides[axis];
    strides[axis] = -strides[axis];
  }
  return VectorOf(testing::AnyValues<int32_t>(extent, random)).View(Shape(dims), strides, offset);
}

TEST_CASE("any operands broadcast, however the work is cut") {
  constexpr int64_t kDims[] = {1, 2, 3, 5, 17, 70, 1100};
  ThreadPool pool(3);
  const Workspace workspace(UnlimitedAccount(), &pool);
  std::mt19937_64 random(4);
  for (int round = 0; round < 400; ++round) {
    Shape shape;
    for (int axis = 0; axis <= round % 5; ++axis) {
      const int64_t dim = kDims[random() % std::size(kDims)];
      shape.push_back(shape.num_elements() * dim < 30'000 ? dim : 1);
    }
    const Tensor x = RandomOperand(shape, random);
    const Tensor y = RandomOperand(shape, random);
    auto expected = ElementsOf<int32_t>(Clone(BroadcastView(x, shape), workspace));
    std::ranges::transform(expected, ElementsOf<int32_t>(Clone(BroadcastView(y, shape), workspace)),
                           expected.begin(), std::minus<uint32_t>());
    MapLoop loop = FindLoop(BinaryFn::kSub, DType::kInt32);
    if (round % 2 == 0) loop.nanoseconds_each = 10;
    Tensor output = Tensor::Allocate(DType::kInt32, shape);
    Map(loop, {&x, &y}, output, workspace);
    INFO(fmt::format("{} and {} to {}", x.shape(), y.shape(), shape));
    REQUIRE((ElementsOf<int32_t>(output) == expected));
  }
}

}  // namespace
}  // namespace graphd::kernels
