#pragma once

#include "runtime/graph/variable.h"
#include "server/cluster/remote_tensor.h"

namespace graphd::server::cluster {

// A variable that lives on a worker. If that is lost, it starts again without a value.
class RemoteVariable final : public runtime::Variable::Twin {
 public:
  // The variable's twin, which is made on first use.
  static std::shared_ptr<RemoteVariable> Of(runtime::Variable& variable, Link& link,
                                            DeviceId device, const Account& account);
  RemoteVariable(Link& link, DeviceId device, Tensor first_value, const Account& account)
      : link_(link), device_(device), first_value_(std::move(first_value)), charge_(account) {}

  // Returns its id under `lease`, and the value that it starts with if the worker may lack that.
  std::pair<uint64_t, Tensor> Bind(const std::shared_ptr<Lease>& lease);
  // The worker has said how much it holds for it.
  void Update(int64_t bytes);
  // It has had no value since it was lost with a worker.
  bool lost() const;

  std::pair<Tensor, uint64_t> Peek(const kernels::Workspace& workspace) override;

 private:
  void NoteLoss();  // Needs the lock.

  Link& link_;
  const DeviceId device_;
  mutable std::mutex mutex_;
  std::shared_ptr<const RemoteObject> object_;
  Tensor first_value_;
  Charge charge_;
  uint64_t losses_ = 0;
  bool lost_ = false;
};

}  // namespace graphd::server::cluster
