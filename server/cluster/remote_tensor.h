#pragma once

#include <optional>

#include "runtime/core/charge.h"
#include "runtime/device/remote_buffer.h"
#include "server/cluster/link.h"

namespace graphd::server::cluster {

// The memory of a tensor on a worker, which counts against the session's quotas all the same.
using SharedCharge = std::shared_ptr<const Charge>;

class RemoteTensor final : public runtime::RemoteBuffer {
 public:
  // Up to this size, a value rides along with a call.
  static constexpr int64_t kLargestInlineBytes = 1 << 20;

  // One that the worker has made.
  static Tensor Made(Link& link, DeviceId device, RemoteObject object, const pb::Output& output,
                     SharedCharge charge);
  // One that is still in this process, until Settle is called.
  static Tensor Unsent(Link& link, DeviceId device, Tensor value, const Account& account);
  // Null for a tensor of this process, and for a view of a remote one.
  static const RemoteTensor* Whole(const Tensor& tensor);

  RemoteTensor(Link& link, DType dtype, const Shape& shape, const Account& account);
  ~RemoteTensor() override;

  bool lost() const override;
  std::string worker() const override { return link_.Describe(); }
  Tensor Fetch(const kernels::Workspace& workspace) const override;

  // Has the worker hold it, unless it does. Fails with kHandleLost if it did.
  const RemoteObject& Settle(const kernels::Workspace& workspace) const;
  // Says how the worker of `lease` finds it.
  void Encode(const Lease& lease, const kernels::Workspace& workspace, pb::Input& input) const;
  SharedCharge charge() const;

 private:
  void RequireKept() const;

  Link& link_;
  const DType dtype_;
  const Shape shape_;
  const Account account_;
  mutable std::timed_mutex settling_;
  mutable std::mutex mutex_;
  mutable std::optional<RemoteObject> object_;  // Set once.
  mutable Tensor copy_;                         // Of a small or unsent one.
  mutable SharedCharge charge_;
};

}  // namespace graphd::server::cluster
