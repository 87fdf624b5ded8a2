#pragma once

#include <string>

#include "runtime/graph/kernel_context.h"

namespace graphd::runtime {

// A device that holds tensors: a CpuWorker, or a RemoteWorker in another process. The executor
// never looks at a tensor's elements. Safe across threads.
class Worker {
 public:
  virtual ~Worker() = default;

  // "cpu:0", "/job:worker/task:0".
  virtual const std::string& name() const = 0;
  // 0 while it does not answer.
  virtual int threads() const = 0;
  // False for a place that no worker has taken yet.
  virtual bool listed() const { return true; }

  // The same value on this device, from a tensor on any other.
  virtual Tensor Receive(Tensor tensor, const kernels::Workspace& workspace) = 0;
  // The same, for a tensor of this process, which need not move before it is used.
  virtual Tensor Adopt(Tensor tensor, const Account& account) {
    return Receive(std::move(tensor), kernels::Workspace(account));
  }
};

}  // namespace graphd::runtime
