#include "runtime/kernels/resampling/resize.h"

#include "tests/support/vector_targets.h"

namespace graphd::kernels {
namespace {

// Linear interpolation reproduces a plane exactly.
TEMPLATE_TEST_CASE("Resizing works on rows of any width", "", float, double) {
  const auto plane = [](int64_t rows, int64_t columns, TestType step) {
    std::vector<TestType> values;
    for (int64_t i = 0; i < rows * columns; ++i) {
      const int64_t row = i / columns;
      values.push_back(step * (100 * row + i % columns));
    }
    return Tensor::Of({rows, columns}, values);
  };
  const ResizeMethod method{Interpolation::kLinear, Alignment::kAlignCorners, 0, false, false, 0};
  const int64_t width = GENERATE(2, 6, 19);
  const ResizedAxis axes[] = {{3, 5, 2, 0, 1}, {width, 2 * width - 1, 2, 0, 1}};
  testing::ForEachVectorTarget([&] {
    const Tensor resized = Resize(plane(3, width, 1), method, axes, Workspace());
    CHECK(Identical(resized, plane(5, 2 * width - 1, 0.5)));
  });
}

}  // namespace
}  // namespace graphd::kernels
