#include "runtime/kernels/reductions/reduce.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/reductions/top_k.h"
#include "tests/support/numbers.h"
#include "tests/support/vector_targets.h"

namespace graphd::kernels {
namespace {

using testing::ElementsOf;

// Short and long, inner, middle and outer axes, on both sides of the sizes of blocks.
const Shape kShapes[] = {{1},       {4, 3},    {7, 67},    {9001},    {2, 4099},    {5500, 3},
                         {70, 131}, {3, 1030}, {3, 37, 5}, {530, 17}, {5, 1, 3, 2}, {2, 9, 2, 19}};

// Small integers, whose sums are exact in any order.
template <class T>
Tensor RandomTensor(const Shape& shape, std::mt19937_64& random, int reach = 500) {
  const auto values = testing::ValuesBetween<int32_t>(-reach, reach, shape.num_elements(), random);
  return CastTo(DTypeOf<T>(), Tensor::Of(shape, values), Workspace());
}

Shape KeptShape(Shape shape, AxisSet axes) {
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (axes[axis]) shape[axis] = 1;
  }
  return shape;
}

// For each element of a result, the offsets of the elements that go into it.
std::vector<std::vector<int64_t>> Groups(const Shape& shape, AxisSet axes) {
  const Shape kept = KeptShape(shape, axes);
  const Dims strides = DenseStrides(shape);
  std::vector<std::vector<int64_t>> groups(kept.num_elements());
  for (int64_t i = 0, size = shape.num_elements(); i < size; ++i) {
    int64_t group = 0;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      group = group * kept[axis] + i / strides[axis] % kept[axis];
    }
    groups[group].push_back(i);
  }
  return groups;
}

template <class T>
void CheckReduction(Reduction reduction, const Tensor& input, AxisSet axes, auto combine) {
  const T* data = input.data<T>();
  std::vector<T> expected;
  for (const std::vector<int64_t>& group : Groups(input.shape(), axes)) {
    T total = data[group[0]];
    for (size_t i = 1; i < group.size(); ++i) total = combine(total, data[group[i]]);
    expected.push_back(total);
  }
  INFO(fmt::format("reduction {} of {} over {:b}", static_cast<int>(reduction), input.shape(),
                   axes.to_ulong()));
  testing::ForEachVectorTarget([&] {
    const Tensor actual =
        Reduce(reduction, input, axes, KeptShape(input.shape(), axes), Workspace());
    CHECK(std::ranges::equal(ElementsOf<T>(actual), expected, testing::SameValue<T>));
  });
}

TEMPLATE_TEST_CASE("reductions over every set of axes match a plain loop", "", float, double,
                   int32_t, uint64_t) {
  using T = TestType;
  std::mt19937_64 random(6);
  for (const Shape& shape : kShapes) {
    Tensor input = RandomTensor<T>(shape, random);
    if constexpr (std::is_floating_point_v<T>) {
      if (shape.rank() > 1) input.mutable_data<T>()[random() % input.size()] = NAN;
    }
    for (int axes = 0; axes < 1 << shape.rank(); ++axes) {
      CheckReduction<T>(Reduction::kSum, input, axes, std::plus());
      CheckReduction<T>(Reduction::kMax, input, axes,
                        [](T x, T y) { return y != y || y > x ? y : x; });
      CheckReduction<T>(Reduction::kMin, input, axes,
                        [](T x, T y) { return y != y || y < x ? y : x; });
    }
  }
}

TEST_CASE("products wrap, and one element decides All and Any") {
  std::mt19937_64 random(7);
  for (const Shape& shape : kShapes) {
    auto odd = testing::AnyValues<int64_t>(shape.num_elements(), random);
    for (int64_t& value : odd) value |= 1;
    std::vector<bool> one_true(odd.size());
    one_true[random() % odd.size()] = true;
    std::vector<bool> one_false = one_true;
    one_false.flip();
    for (int axes = 1; axes < 1 << shape.rank(); ++axes) {
      CheckReduction<int64_t>(Reduction::kProd, Tensor::Of(shape, odd), axes,
                              std::multiplies<uint64_t>());
      CheckReduction<bool>(Reduction::kAny, Tensor::Of(shape, one_true), axes, std::logical_or());
      CheckReduction<bool>(Reduction::kAll, Tensor::Of(shape, one_false), axes, std::logical_and());
    }
  }
}

TEST_CASE("long sums are accurate, and the same on any number of threads") {
  std::mt19937_64 random(8);
  const auto values = testing::ValuesBetween<float>(0, 1, 3 << 20, random);
  ThreadPool pool(3);
  for (const int64_t columns : {1, 3, 192}) {
    const Tensor input = Tensor::Of({std::ssize(values) / columns, columns}, values);
    double exact = 0;
    for (size_t i = 0; i < values.size(); i += columns) exact += values[i];
    testing::ForEachVectorTarget([&] {
      const auto sum = [&](ThreadPool* threads) {
        return Reduce(Reduction::kSum, input, 1, {columns}, Workspace(UnlimitedAccount(), threads));
      };
      CHECK(testing::UlpError(sum(nullptr).data<float>()[0], exact) < 4);
      CHECK(Identical(sum(nullptr), sum(&pool)));
    });
  }
}

TEMPLATE_TEST_CASE("the first extreme element wins, and NaN never does", "", float, double, int32_t,
                   uint64_t) {
  using T = TestType;
  const bool largest = GENERATE(true, false);
  std::mt19937_64 random(9);
  for (const Shape& shape : kShapes) {
    Tensor input = RandomTensor<T>(shape, random);
    T* data = input.mutable_data<T>();
    if constexpr (std::is_floating_point_v<T>) {
      for (int64_t i = 0; i < input.size(); i += 1 + random() % 9) data[i] = NAN;
    }
    const auto ranks_higher = [&](int64_t i, int64_t j) {
      if (data[j] != data[j]) return data[i] == data[i];
      return largest ? data[i] > data[j] : data[i] < data[j];
    };
    for (int axis = 0; axis < shape.rank(); ++axis) {
      std::vector<int64_t> expected;
      for (const std::vector<int64_t>& group : Groups(shape, 1 << axis)) {
        expected.push_back(std::ranges::min_element(group, ranks_higher) - group.begin());
      }
      INFO(fmt::format("axis {} of {}", axis, shape));
      testing::ForEachVectorTarget([&] {
        Tensor positions = Tensor::Allocate(DType::kInt64, {std::ssize(expected)});
        ArgExtreme(largest, input, axis, positions, Workspace());
        CHECK((ElementsOf<int64_t>(positions) == expected));
      });
    }
  }
}

TEST_CASE("running sums match a plain loop") {
  const CumsumOptions options{.exclusive = GENERATE(false, true), .reverse = GENERATE(false, true)};
  std::mt19937_64 random(10);
  for (const Shape& shape : kShapes) {
    const Tensor input = RandomTensor<float>(shape, random);
    for (int axis = 0; axis < shape.rank(); ++axis) {
      std::vector<float> expected(input.size());
      for (std::vector<int64_t>& group : Groups(shape, 1 << axis)) {
        if (options.reverse) std::ranges::reverse(group);
        float total = 0;
        for (const int64_t i : group) {
          expected[i] = options.exclusive ? total : total + input.data<float>()[i];
          total += input.data<float>()[i];
        }
      }
      testing::ForEachVectorTarget([&] {
        Tensor output = Tensor::Allocate(DType::kFloat32, shape);
        Cumsum(input, axis, options, output, Workspace());
        CHECK((ElementsOf<float>(output) == expected));
      });
    }
  }
}

template <class T>
void CheckTopK(const std::vector<T>& row) {
  std::vector<int32_t> order(row.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, [&](int i, int j) { return row[i] != row[i] ? row[j] == row[j] : row[i] > row[j]; });
  const Tensor input = testing::VectorOf(row);
  for (const int64_t wanted : {1, 2, 10, 300, 70'000}) {
    const int64_t k = std::min(wanted, input.size());
    INFO(k << " of " << row.size());
    testing::ForEachVectorTarget([&] {
      Tensor values = Tensor::Allocate(input.dtype(), {k});
      Tensor positions = Tensor::Allocate(DType::kInt32, {k});
      TopK(input, values, positions, Workspace());
      CHECK(std::equal(order.begin(), order.begin() + k, positions.data<int32_t>()));
      CHECK(testing::SameValue(values.data<T>()[k - 1], row[order[k - 1]]));
    });
  }
}

TEMPLATE_TEST_CASE("TopK is the start of a stable sort", "", float, double, int32_t, int64_t,
                   uint64_t) {
  std::mt19937_64 random(11);
  for (const int64_t length : {1, 21, 1003, 70'001}) {
    auto row = ElementsOf<TestType>(RandomTensor<TestType>({length}, random, 40));
    CheckTopK(row);
    if (length > 1003) continue;
    std::ranges::sort(row);
    CheckTopK(row);
    testing::Append(row, testing::SpecialValues<TestType>());
    std::ranges::shuffle(row, random);
    CheckTopK(row);
  }
}

}  // namespace
}  // namespace graphd::kernels
