#pragma once

#include <string>
#include <string_view>

#include "runtime/core/cancellation.h"
#include "runtime/graph/kernel_context.h"

namespace graphd::runtime {

// On whose behalf a worker works.
struct WorkOrder {
  const Account& account;
  Cancellation& cancellation;
  StepServices& services;
  kernels::Companions* companions = nullptr;
  bool alone = false;  // The work is a task of ShareOut, and the other threads have theirs.
};

// A device that holds tensors and computes nodes. The executor never looks at a tensor's elements:
// it only has workers receive them and compute on them. So a worker may keep its elements on a GPU
// or in another process, behind a Buffer of its own kind. Safe across threads.
class Worker {
 public:
  virtual ~Worker() = default;

  // "cpu:0".
  virtual const std::string& name() const = 0;
  virtual int threads() const = 0;

  // The same value on this device, from a tensor on any other.
  virtual Tensor Receive(Tensor tensor, const Account& account) = 0;

  // Consumes `operands.inputs`, which are on this device, and leaves `operands.outputs` here too.
  virtual void Compute(const Node& node, Operands& operands, const WorkOrder& order) = 0;
  // Calls `task(i)` for every i in [0, count), across its threads.
  virtual void ShareOut(int64_t count, absl::FunctionRef<void(int64_t)> task) = 0;
};

}  // namespace graphd::runtime
