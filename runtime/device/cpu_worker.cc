#include "runtime/device/cpu_worker.h"

#include "runtime/device/remote_buffer.h"

namespace graphd::runtime {

CpuWorker::CpuWorker(DeviceId id, kernels::ThreadPool& pool)
    : id_(id), name_(fmt::format("cpu:{}", id)), pool_(pool) {}

// The CPU workers of one process share its memory, so there is nothing to copy.
Tensor CpuWorker::Receive(Tensor tensor, const kernels::Workspace& workspace) {
  tensor = Here(tensor, workspace);
  tensor.set_device(id_);
  return tensor;
}

void CpuWorker::Compute(const Node& node, Operands& operands, const WorkOrder& order) {
  const kernels::Workspace workspace(order.account, order.alone ? nullptr : &pool_,
                                     &order.cancellation, order.companions);
  KernelContext::Run(node, operands, workspace, &order.services);
  for (Tensor& output : operands.outputs) {
    // A loop, say, may hand on what a remote worker holds.
    if (output.device() != id_ && RemoteBuffer::Of(output) == nullptr) output.set_device(id_);
  }
}

}  // namespace graphd::runtime
