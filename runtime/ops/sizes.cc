#include "runtime/ops/sizes.h"

#include <utility>

namespace graphd::runtime {

void OutputInts(KernelContext& context, int index, std::span<const int64_t> numbers) {
  const Shape& shape = context.output_shape(index);
  Tensor& output =
      context.AllocateOutput(index, shape == Shape() ? shape : Shape{std::ssize(numbers)});
  Dispatch<int32_t, int64_t>(output.dtype(), [&]<class T>(T) {
    T* next = output.mutable_data<T>();
    for (const int64_t size : numbers) {
      Require(std::in_range<T>(size), kBadSize, "size {} does not fit {}", size, output.dtype());
      *next++ = static_cast<T>(size);
    }
  });
}

int64_t SizeInput(InferContext& context, int input, std::string_view name) {
  context.ShapeOfRank(input, 0);
  const std::optional<int64_t> size = context.integer(input);
  Require(size.value_or(0) >= 0, kBadSize, "'{}' cannot be negative, got {}", name,
          size.value_or(0));
  return size.value_or(kUnknownDim);
}

}  // namespace graphd::runtime
