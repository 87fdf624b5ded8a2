#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/device/device_set.h"
#include "runtime/exec/trace.h"
#include "runtime/kernels/products/batcher.h"
#include "runtime/plan/plan.h"

namespace graphd::runtime {

struct Environment;

// Has remote workers run the segments of a plan.
class SegmentRunner {
 public:
  virtual ~SegmentRunner() = default;
  // Replaces the arguments in `values`, which may be anywhere, with the results.
  virtual void RunSegment(const Node& segment, std::vector<Tensor>& values,
                          Environment& environment) = 0;
};

// What one call lends to the steps that it runs.
struct Environment {
  const DeviceSet& devices;
  SessionState& session;
  const Account& account;
  Cancellation& cancellation;
  Trace* trace = nullptr;
  kernels::Batcher* batcher = nullptr;  // Null if products are not to be shared with other runs.
  bool alone = false;                   // See WorkOrder.
  SegmentRunner* segments = nullptr;
  int64_t nodes_executed = 0;
  int64_t products_shared = 0;

  kernels::Workspace workspace() const {
    return kernels::Workspace(account, nullptr, &cancellation);
  }
};

// One run of a plan. All of its state is here and none on a stack, so it can rest between any two
// steps without a thread. For one thread at a time; after a step fails it is of no further use.
class Execution {
 public:
  explicit Execution(const Plan& plan) : plan_(plan), slots_(plan.num_slots) {}

  // Fails unless the tensor fits feed `index`. `role` is what the error calls it.
  void CheckFeed(int index, const Tensor& tensor, std::string_view role) const;
  // The tensor has passed CheckFeed.
  void Feed(int index, Tensor tensor, Environment& environment);
  // Each step runs once, after those that make its inputs.
  void RunStep(const Step& step, Environment& environment);
  // Each fetch is taken once, after the step that makes it.
  Tensor Fetch(int index);

  // Roughly its own memory, without the elements of its tensors.
  int64_t footprint() const { return std::ssize(slots_) * static_cast<int64_t>(sizeof(Slot)); }

  // The whole of it: replaces the feeds in `values` with the fetches. May be called again.
  void Run(std::vector<Tensor>& values, std::string_view role, Environment& environment);

 private:
  friend class SlicedStretch;

  struct Slot {
    Tensor tensor;
    int reads_left = 0;
  };

  void Read(Source source, std::vector<Tensor>& values);
  void Write(Destination destination, Tensor& tensor);
  void RunSegments(std::span<const Step> steps, Environment& environment);
  CpuWorker& MoveInputsToWorker(const Step& step, Environment& environment);

  const Plan& plan_;
  std::vector<Slot> slots_;
  Operands operands_;
  std::optional<kernels::Companions> companions_;
};

}  // namespace graphd::runtime
