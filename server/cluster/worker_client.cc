#include "server/cluster/worker_client.h"

#include <absl/cleanup/cleanup.h>

#include "server/cluster/segment_call.h"

namespace graphd::server::cluster {

WorkerClient::WorkerClient(const runtime::DeviceSet& devices, const Dialer& dialer,
                           std::chrono::seconds lease_time)
    : RemoteWorker(static_cast<DeviceId>(devices.size())),
      devices_(devices),
      link_(fmt::format("/job:worker/task:{}", id() - devices.first_remote()), dialer, lease_time,
            [this] { programs_.Sweep(); }) {}

Tensor WorkerClient::Receive(Tensor tensor, const kernels::Workspace& workspace) {
  Tensor sent = Adopt(runtime::Here(tensor, workspace), workspace.account());
  tensor = {};
  RemoteTensor::Whole(sent)->Settle(workspace);
  return sent;
}

Tensor WorkerClient::Adopt(Tensor tensor, const Account& account) {
  return RemoteTensor::Unsent(link_, id(), std::move(tensor), account);
}

void WorkerClient::RunSegment(const runtime::Node& segment, std::vector<Tensor>& values,
                              runtime::Session& session, runtime::Environment& environment) {
  if (const DeviceId device = DeviceOfResources(segment, values); device != id()) {
    return static_cast<WorkerClient&>(devices_[device])
        .RunSegment(segment, values, session, environment);
  }
  ++running_;
  const absl::Cleanup done = [&] { --running_; };
  link_.Attempt(environment.workspace(), /*harmless=*/!segment.stateful,
                [&](const std::shared_ptr<Lease>& lease) {
                  values = SegmentCall(link_, id(), lease, session, environment)
                               .Run(segment, programs_.Find(segment, lease, environment), values);
                });
}

// Planning knows where most resources are, but not those that come out of a loop on the master.
DeviceId WorkerClient::DeviceOfResources(const runtime::Node& segment,
                                         const std::vector<Tensor>& values) const {
  std::optional<DeviceId> found;
  for (const Tensor& value : values) {
    if (value.dtype() != DType::kResource) continue;
    DeviceId device = value.device();
    if (runtime::RemoteBuffer::Of(value) == nullptr) {
      auto* variable = dynamic_cast<runtime::Variable*>(value.resource().get());
      device = variable != nullptr ? variable->Pin(id()) : 0;
    }
    Require(devices_.IsRemote(device) && found.value_or(device) == device, kUnsupported,
            "the nodes up to '{}' use variables or lists of several devices; give them one device",
            segment.name);
    found = device;
  }
  return found.value_or(id());
}

}  // namespace graphd::server::cluster
