#include "runtime/kernels/elementwise/formula.h"

#include <algorithm>
#include <bit>

#include "runtime/kernels/elementwise/evaluation.h"

namespace graphd::kernels {
namespace {

constexpr int64_t kLongestTile = 2048;
// Threads then share no cache line of the output, nor a chain's block.
constexpr int64_t kGranule = 128;

}  // namespace

Formula::Formula(int num_inputs, std::vector<Tensor> scalars, std::vector<Step> steps)
    : num_inputs_(num_inputs), scalars_(std::move(scalars)), steps_(std::move(steps)) {
  AssignTiles();
}

void Formula::Apply(std::span<const Tensor> inputs, Tensor& output,
                    const Workspace& workspace) const {
  if (output.size() == 0) return;
  const Evaluation evaluation(*this, inputs, output.shape(), workspace);
  const auto compute = [&](int64_t begin, int64_t end) {
    Evaluation::Cursor(evaluation)
        .Compute(begin, end - begin, output.mutable_data() + begin * SizeOf(dtype()));
  };
  workspace.ForEachRange(output.size(), evaluation.nanoseconds_each(), kGranule, compute);
}

// Going backwards, a step's tile is taken at its last use and is free again before the step.
void Formula::AssignTiles() {
  constexpr int kNone = -1;
  tile_of_step_.assign(steps_.size(), kNone);
  std::vector<int> free;
  int64_t tiles = 0;
  int64_t element_bytes = 1;
  for (auto i = std::ssize(steps_) - 1; i >= 0; --i) {
    for (const int term : steps_[i].operands) {
      const int step = term - first_step();
      if (step < 0 || tile_of_step_[step] != kNone) continue;
      if (free.empty()) free.push_back(static_cast<int>(tiles++));
      tile_of_step_[step] = free.back();
      free.pop_back();
      element_bytes = std::max<int64_t>(element_bytes, SizeOf(steps_[step].dtype));
    }
    if (tile_of_step_[i] != kNone) free.push_back(tile_of_step_[i]);
  }
  tile_bytes_ = kRoomBytes / std::max<int64_t>(tiles, 1) / Buffer::kAlignment * Buffer::kAlignment;
  tile_length_ =
      std::min<int64_t>(kLongestTile, std::bit_floor<uint64_t>(tile_bytes_ / element_bytes));
  tile_bytes_ = tile_length_ * element_bytes;
}

}  // namespace graphd::kernels
