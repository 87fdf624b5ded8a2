#include "runtime/kernels/reductions/normalize.h"

#include <algorithm>
#include <numeric>

#include "tests/support/numbers.h"
#include "tests/support/vector_targets.h"

namespace graphd::kernels {
namespace {

using Row = std::vector<long double>;

const Shape kShapes[] = {{1, 1}, {37, 2}, {19, 7}, {17, 16}, {5, 67}, {3, 385}, {2, 9001}};

// Runs `kernel` in place. Each element may be off by `roundings` of itself, or of 1 if that is
// more.
template <class T>
void CheckRows(const Shape& shape, const std::vector<T>& input, double roundings, auto kernel,
               auto reference) {
  Row expected;
  for (auto row = input.begin(); row != input.end(); row += shape[1]) {
    testing::Append(expected, reference(Row(row, row + shape[1])));
  }
  INFO(ToString(shape));
  testing::ForEachVectorTarget([&] {
    Tensor tensor = Tensor::Of(shape, input);
    kernel(tensor, tensor, Workspace());
    CHECK(std::ranges::equal(tensor.values<T>(), expected, [&](T actual, long double exact) {
      return testing::SameValue(actual, static_cast<T>(exact)) ||
             std::abs(actual - exact) <=
                 roundings * std::numeric_limits<T>::epsilon() * std::max(std::abs(exact), 1.0L);
    }));
  });
}

Row PlainLogSoftmax(Row row) {
  const long double peak = std::ranges::max(row);
  long double sum = 0;
  for (const long double x : row) sum += std::exp(x - peak);
  for (long double& x : row) x = x - peak - std::log(sum);
  return row;
}

Row PlainSoftmax(Row row) {
  row = PlainLogSoftmax(row);
  for (long double& x : row) x = std::exp(x);
  return row;
}

TEMPLATE_TEST_CASE("softmax matches a plain loop, with large and masked logits", "", float,
                   double) {
  std::mt19937_64 random(12);
  for (const Shape& shape : kShapes) {
    auto logits = testing::ValuesBetween<TestType>(990, 1010, shape.num_elements(), random);
    for (size_t i = 1; i < logits.size(); i += 1 + random() % 9) logits[i] = -INFINITY;
    if (shape[0] > 2) {
      logits[random() % shape[1]] = NAN;
      logits.back() = INFINITY;
    }
    CheckRows(shape, logits, 4, Softmax, PlainSoftmax);
    CheckRows(shape, logits, 4, LogSoftmax, PlainLogSoftmax);
  }
}

TEMPLATE_TEST_CASE("LayerNorm matches a plain loop, far from a mean of zero", "", float, double) {
  constexpr double kEpsilon = 0.25;
  std::mt19937_64 random(13);
  for (const Shape& shape : kShapes) {
    const auto x = testing::ValuesBetween<TestType>(25, 35, shape.num_elements(), random);
    const auto scale = testing::ValuesBetween<TestType>(-1, 1, shape[1], random);
    for (const int64_t offsets : {shape[1], int64_t{1}}) {
      const auto offset = testing::ValuesBetween<TestType>(-1, 1, offsets, random);
      const auto kernel = [&](const Tensor& input, Tensor& output, const Workspace& workspace) {
        LayerNorm(input, testing::VectorOf(scale), testing::VectorOf(offset), kEpsilon, output,
                  workspace);
      };
      CheckRows(shape, x, 32, kernel, [&](Row row) {
        const long double mean = std::reduce(row.begin(), row.end()) / shape[1];
        long double variance = 0;
        for (const long double value : row) variance += (value - mean) * (value - mean) / shape[1];
        for (int64_t i = 0; i < shape[1]; ++i) {
          row[i] =
              (row[i] - mean) / std::sqrt(variance + kEpsilon) * scale[i] + offset[i % offsets];
        }
        return row;
      });
    }
  }
}

}  // namespace
}  // namespace graphd::kernels
