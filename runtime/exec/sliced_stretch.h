#pragma once

#include <absl/container/flat_hash_map.h>

#include <mutex>
#include <span>

#include "runtime/exec/execution.h"

namespace graphd::runtime {

// Runs steps that treat each image by itself on slices of the batch, each thread a slice at a time.
// The values between the steps then stay in that thread's cache, and never exist for all images.
class SlicedStretch {
 public:
  SlicedStretch(Execution& whole, std::span<const Step> steps, Environment& environment)
      : whole_(whole), steps_(steps), environment_(environment) {}

  // Returns false, having changed nothing, if the steps should run on the whole batch instead.
  bool TryToRun();

 private:
  using Slots = absl::flat_hash_map<int, Execution::Slot>;

  void FindInputs();
  int64_t ImagesPerSlice();
  void RunSlice(int64_t first, int64_t count, bool alone);
  Tensor PlaceFor(int slot, const Execution::Slot& slice, int64_t first);

  Execution& whole_;
  const std::span<const Step> steps_;
  Environment& environment_;
  absl::flat_hash_map<int, int> reads_;  // Of the slots that are filled before the first step.
  int64_t images_ = 0;
  DeviceId device_ = 0;
  std::mutex mutex_;  // Guards the results and the trace.
  Slots results_;
};

}  // namespace graphd::runtime
