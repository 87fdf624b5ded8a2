#include "runtime/kernels/windows/byte_convolution.h"

#include <random>

#include "runtime/kernels/movement/copy.h"
#include "tests/support/vector_targets.h"

namespace graphd::kernels {
namespace {

template <class T>
Tensor RandomBytes(Shape shape, std::minstd_rand& random) {
  Tensor tensor = Tensor::Allocate(DTypeOf<T>(), std::move(shape));
  std::generate_n(tensor.mutable_data<T>(), tensor.size(),
                  [&] { return static_cast<T>(random()); });
  return tensor;
}

std::vector<int32_t> PlainSums(const Tensor& input, const Tensor& filter, const WindowAxis& axis,
                               uint8_t padding) {
  const int64_t channels = filter.dim(1);
  const int64_t filters = filter.dim(2);
  std::vector<int32_t> sums(axis.output * filters);
  for (int64_t i = 0; i < std::ssize(sums); ++i) {
    for (int64_t k = 0; k < axis.size * channels; ++k) {
      const int64_t at = axis.Start(i / filters) * channels + k;
      const int x = at >= 0 && at < input.size() ? input.data<uint8_t>()[at] : padding;
      sums[i] += x * filter.data<int8_t>()[k * filters + i % filters];
    }
  }
  return sums;
}

TEST_CASE("Products of bytes are exact on every target, at odd sizes") {
  std::minstd_rand random(3);
  testing::ForEachVectorTarget([&] {
    for (int trial = 0; trial < 60; ++trial) {
      const auto between = [&](int64_t low, int64_t high) {
        return std::uniform_int_distribution(low, high)(random);
      };
      const int64_t pixels = between(1, 40);
      const int64_t channels = between(1, trial % 10 == 0 ? 3000 : 20);
      const int64_t filters = between(1, 110);
      const int64_t reach = between(0, 1);
      Window window;
      window.axes.back() = {.input = pixels,
                            .output = pixels,
                            .size = 2 * reach + 1,
                            .pad_before = reach,
                            .pad_after = reach};
      const Tensor input = RandomBytes<uint8_t>({1, pixels, channels}, random);
      const Tensor filter = RandomBytes<int8_t>({window.taps(), channels, filters}, random);
      Tensor output = Tensor::Allocate(DType::kInt32, {1, pixels, filters});
      const Tensor constant = Clone(filter, Workspace()).Frozen();
      ConvolveBytes(input, trial % 2 == 0 ? filter : constant, window, 200, output, Workspace());
      CAPTURE(pixels, channels, filters, reach);
      REQUIRE(Identical(constant, filter));
      REQUIRE(std::ranges::equal(output.values<int32_t>(),
                                 PlainSums(input, filter, window.axes.back(), 200)));
    }
  });
}

}  // namespace
}  // namespace graphd::kernels
