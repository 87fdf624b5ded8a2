#include "runtime/kernels/elementwise/formula.h"

#include <algorithm>

#include "runtime/kernels/elementwise/map.h"
#include "tests/support/numbers.h"
#include "tests/support/vector_targets.h"

namespace graphd::kernels {
namespace {

Formula::Step RandomStep(DType dtype, int terms, std::mt19937_64& random) {
  constexpr UnaryFn kUnary[] = {UnaryFn::kNeg, UnaryFn::kTanh, UnaryFn::kSigmoid, UnaryFn::kCos};
  constexpr BinaryFn kBinary[] = {BinaryFn::kSub, BinaryFn::kDiv, BinaryFn::kMaximum};
  const int last = terms - 1;
  const auto any = static_cast<int>(random() % terms);
  if (random() % 3 == 0) return {FindLoop(kUnary[random() % 4], dtype), dtype, {last}};
  const bool last_first = random() % 2 == 0;
  return {FindLoop(kBinary[random() % 3], dtype),
          dtype,
          {last_first ? last : any, last_first ? any : last}};
}

TEMPLATE_TEST_CASE("a formula gives the bits of its steps on every processor", "", float, double) {
  using T = TestType;
  const Shape shape = {7, 603};
  const Workspace workspace;
  std::mt19937_64 random(5);
  std::vector<Tensor> inputs;
  for (const Shape& own : {Shape{}, Shape{7, 1}, Shape{603}, shape}) {
    auto values = testing::ValuesBetween<T>(-9, 9, own.num_elements(), random);
    if (own == shape) std::ranges::copy(testing::SpecialValues<T>(), values.begin());
    inputs.push_back(Tensor::Of(own, values));
  }
  testing::ForEachVectorTarget([&] {
    for (int length = 1; length < 12; ++length) {
      std::vector<Tensor> terms = inputs;
      std::vector<Formula::Step> steps;
      while (std::ssize(steps) < length) {
        const Formula::Step& step =
            steps.emplace_back(RandomStep(DTypeOf<T>(), terms.size(), random));
        std::vector<const Tensor*> operands;
        for (const int term : step.operands) operands.push_back(&terms[term]);
        Tensor result = Tensor::Allocate(step.dtype, shape);
        Map(step.loop, operands, result, workspace);
        terms.push_back(result);
      }
      Tensor actual = Tensor::Allocate(DTypeOf<T>(), shape);
      Formula(inputs.size(), {}, steps).Apply(inputs, actual, workspace);
      CHECK(
          std::ranges::equal(actual.values<T>(), terms.back().values<T>(), testing::SameValue<T>));
    }
  });
}

TEST_CASE("the output of a formula may be any of its inputs") {
  const MapLoop add = FindLoop(BinaryFn::kAdd, DType::kFloat32);
  const Formula sum(3, {}, {{add, DType::kFloat32, {0, 1}}, {add, DType::kFloat32, {3, 2}}});
  for (size_t overwritten = 0; overwritten < 3; ++overwritten) {
    std::vector<Tensor> terms;
    for (const float value : {1, 20, 300})
      terms.push_back(testing::VectorOf(std::vector(2500, value)));
    sum.Apply(terms, terms[overwritten], Workspace());
    CHECK((testing::ElementsOf<float>(terms[overwritten]) == std::vector(2500, 321.0F)));
  }
}

}  // namespace
}  // namespace graphd::kernels
