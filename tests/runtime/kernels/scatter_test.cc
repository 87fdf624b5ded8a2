#include "runtime/kernels/movement/scatter.h"

#include <random>

#include "runtime/kernels/movement/gather.h"
#include "tests/support/vector_targets.h"

namespace graphd::kernels {
namespace {

using testing::ForEachVectorTarget;

// Sums of these floats round, so that the order of updates shows.
template <class T>
std::vector<T> Noise(int64_t size, std::mt19937& random) {
  std::vector<T> values(size);
  for (T& value : values) value = static_cast<T>(static_cast<int>(random() % 2001) - 1000) / T{7};
  return values;
}

TEMPLATE_TEST_CASE("rows move as in a plain loop, on any threads", "", float, int8_t) {
  using T = TestType;
  constexpr int64_t kRows = 37;
  constexpr int64_t kUpdates = 501;
  const int64_t width = GENERATE(1, 2, 3, 4, 9, 17, 65, 1031);
  ThreadPool pool(3);
  const Workspace workspace(UnlimitedAccount(), &pool);
  std::mt19937 random(width);

  std::vector<int32_t> indices(kUpdates);
  for (int32_t& index : indices) index = static_cast<int>(random() % (kRows + 2)) - 1;
  const std::vector<T> table = Noise<T>(kRows * width, random);
  const std::vector<T> updates = Noise<T>(kUpdates * width, random);
  std::vector<T> gathered(updates.size());
  std::vector<T> replaced = table;
  std::vector<T> summed = table;
  for (int64_t i = 0; i < std::ssize(updates); ++i) {
    const int64_t row = indices[i / width];
    if (row < 0 || row >= kRows) continue;
    gathered[i] = table[row * width + i % width];
    replaced[row * width + i % width] = updates[i];
    summed[row * width + i % width] += updates[i];
  }

  const auto tensor = [](const auto& values) { return Tensor::Of({std::ssize(values)}, values); };
  const RowNumbers rows(tensor(indices), kUpdates, Dims{kRows}, BadIndex::kSkip, workspace);
  Tensor output = tensor(updates);
  GatherRows(tensor(table), rows, 1, 1, output, workspace);
  CHECK(Identical(output, tensor(gathered)));
  output = tensor(table);
  ScatterRows(tensor(updates), rows, output, workspace);
  CHECK(Identical(output, tensor(replaced)));
  ForEachVectorTarget([&] {
    output = tensor(table);
    ScatterAddRows(tensor(updates), rows, output, workspace);
    CHECK(Identical(output, tensor(summed)));
  });
}

}  // namespace
}  // namespace graphd::kernels
