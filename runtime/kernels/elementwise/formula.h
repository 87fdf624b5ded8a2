#pragma once

#include <span>
#include <vector>

#include "runtime/core/tensor.h"
#include "runtime/kernels/elementwise/map_loops.h"
#include "runtime/kernels/workspace.h"

namespace graphd::kernels {

// Element-wise loops that feed each other. They run as one pass over memory, a tile at a time, and
// give the same bits as they would one after the other.
class Formula {
 public:
  // The terms of a formula are numbered: its inputs, then its scalars, then its steps.
  struct Step {
    MapLoop loop;
    DType dtype;                                       // Of its result; not a string.
    absl::InlinedVector<int, kMaxMapInputs> operands;  // Earlier terms.
  };

  static constexpr int kMaxSteps = 256;
  // The tiles stay in the first-level cache, yet are long enough to pay for calling a loop.
  static constexpr int64_t kRoomBytes = 24 << 10;

  // The last step is the result.
  Formula(int num_inputs, std::vector<Tensor> scalars, std::vector<Step> steps);

  int first_step() const { return num_inputs_ + static_cast<int>(scalars_.size()); }
  const std::vector<Tensor>& scalars() const { return scalars_; }
  const std::vector<Step>& steps() const { return steps_; }
  DType dtype() const { return steps_.back().dtype; }

  // In elements; a power of two.
  int64_t tile_length() const { return tile_length_; }
  // Where in the room the result of any step but the last lies, in bytes.
  int64_t TileOf(int step) const { return tile_of_step_[step] * tile_bytes_; }

  // Takes inputs and an output as Map does.
  void Apply(std::span<const Tensor> inputs, Tensor& output, const Workspace& workspace) const;

 private:
  void AssignTiles();

  const int num_inputs_;
  const std::vector<Tensor> scalars_;
  const std::vector<Step> steps_;
  std::vector<int> tile_of_step_;
  int64_t tile_length_ = 0;
  int64_t tile_bytes_ = 0;
};

}  // namespace graphd::kernels
