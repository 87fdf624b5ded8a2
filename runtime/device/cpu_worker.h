#pragma once

#include "runtime/device/worker.h"
#include "runtime/kernels/thread_pool.h"

namespace graphd::runtime {

// Computes on the calling thread, with help from a pool where a kernel finds that it pays.
class CpuWorker : public Worker {
 public:
  CpuWorker(DeviceId id, kernels::ThreadPool& pool);

  const std::string& name() const override { return name_; }
  int threads() const override { return pool_.threads(); }
  Tensor Receive(Tensor tensor, const Account& account) override;
  void Compute(const Node& node, Operands& operands, const WorkOrder& order) override;
  void ShareOut(int64_t count, absl::FunctionRef<void(int64_t)> task) override {
    pool_.Run(count, task);
  }

 private:
  const DeviceId id_;
  const std::string name_;
  kernels::ThreadPool& pool_;
};

}  // namespace graphd::runtime
