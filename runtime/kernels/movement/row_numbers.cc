#include "runtime/kernels/movement/row_numbers.h"

#include <fmt/format.h>

namespace graphd::kernels {
namespace {

constexpr int64_t kSkipped = -1;

bool InRange(int64_t index, int64_t limit) {
  return static_cast<uint64_t>(index) < static_cast<uint64_t>(limit);
}

[[gnu::cold]] void CheckSkippable(const Dims& tuple, int64_t position,
                                  std::span<const int64_t> limits, BadIndex policy) {
  if (policy == BadIndex::kSkip || (policy == BadIndex::kSkipIfNegative && tuple[0] < 0)) return;
  if (tuple.size() == 1) {
    Fail(kIndexOutOfRange, "index {} (at position {}) is not in [0, {})", tuple[0], position,
         limits[0]);
  }
  Fail(kIndexOutOfRange, "index [{}] (at position {}) is not within dimensions {}",
       fmt::format("{}", fmt::join(tuple, ",")), position, Shape(limits));
}

// `depth` is limits.size(), as a constant where that pays.
template <class Index, class Depth>
void Resolve(const Index* indices, Depth depth, std::span<const int64_t> limits, BadIndex policy,
             int64_t begin, int64_t end, int64_t* numbers) {
  const int size = depth;
  for (int64_t i = begin; i < end; ++i) {
    const Index* tuple = indices + i * depth;
    uint64_t number = 0;
    bool good = true;
#pragma GCC unroll 3
    for (int axis = 0; axis < size; ++axis) {
      good &= InRange(tuple[axis], limits[axis]);
      number = number * limits[axis] + tuple[axis];
    }
    if (!good) [[unlikely]]
      CheckSkippable(Dims(tuple, tuple + depth), i, limits, policy);
    numbers[i] = good ? static_cast<int64_t>(number) : kSkipped;
  }
}

}  // namespace

RowNumbers::RowNumbers(const Tensor& indices, int64_t count, std::span<const int64_t> limits,
                       BadIndex policy, const Workspace& workspace)
    : numbers_(Tensor::Allocate(DType::kInt64, {count}, workspace.account())) {
  for (const int64_t limit : limits) limit_ *= limit;
  const auto depth = static_cast<int>(limits.size());
  auto* numbers = numbers_.mutable_data<int64_t>();
  Dispatch<int32_t, int64_t>(indices.dtype(), [&]<class Index>(Index) {
    const auto* tuples = indices.data<Index>();
    workspace.ForEachRange(count, 0.4 * (depth + 1), 8, [&](int64_t begin, int64_t end) {
      const auto resolve = [&](auto known_depth) {
        Resolve(tuples, known_depth, limits, policy, begin, end, numbers);
      };
      if (depth == 1) return resolve(std::integral_constant<int, 1>());
      if (depth == 2) return resolve(std::integral_constant<int, 2>());
      if (depth == 3) return resolve(std::integral_constant<int, 3>());
      resolve(depth);
    });
  });
}

}  // namespace graphd::kernels
