#pragma once

#include "runtime/core/cancellation.h"
#include "runtime/device/worker.h"
#include "runtime/kernels/thread_pool.h"

namespace graphd::runtime {

// On whose behalf a worker works.
struct WorkOrder {
  const Account& account;
  Cancellation& cancellation;
  StepServices& services;
  kernels::Companions* companions = nullptr;
  bool alone = false;  // The work is a task of ShareOut, and the other threads have theirs.
};

// Computes on the calling thread, with help from a pool where a kernel finds that it pays.
class CpuWorker final : public Worker {
 public:
  CpuWorker(DeviceId id, kernels::ThreadPool& pool);

  const std::string& name() const override { return name_; }
  int threads() const override { return pool_.threads(); }
  Tensor Receive(Tensor tensor, const kernels::Workspace& workspace) override;

  // Consumes `operands.inputs`, which are on this device, and leaves `operands.outputs` here too.
  void Compute(const Node& node, Operands& operands, const WorkOrder& order);
  // Calls `task(i)` for every i in [0, count), across its threads.
  void ShareOut(int64_t count, absl::FunctionRef<void(int64_t)> task) { pool_.Run(count, task); }

 private:
  const DeviceId id_;
  const std::string name_;
  kernels::ThreadPool& pool_;
};

}  // namespace graphd::runtime
