#include "server/cluster/remote_variable.h"

namespace graphd::server::cluster {
namespace {

// Each worker counts a variable's changes from 0, and none gets this far.
constexpr uint64_t kChangesPerLoss = uint64_t{1} << 44;

}  // namespace

std::shared_ptr<RemoteVariable> RemoteVariable::Of(runtime::Variable& variable, Link& link,
                                                   DeviceId device, const Account& account) {
  return std::static_pointer_cast<RemoteVariable>(variable.Entrust([&](const Tensor& value) {
    return std::make_shared<RemoteVariable>(link, device, value, account);
  }));
}

std::pair<uint64_t, Tensor> RemoteVariable::Bind(const std::shared_ptr<Lease>& lease) {
  const std::lock_guard lock(mutex_);
  NoteLoss();
  Require(!lease->over, kUnknownLease, "it has been replaced");
  if (!object_) object_ = std::make_shared<RemoteObject>(lease);
  return {object_->id(), first_value_};
}

void RemoteVariable::Update(int64_t bytes) {
  const std::lock_guard lock(mutex_);
  first_value_ = {};
  lost_ &= bytes == 0;
  // The worker has kept the run within the quotas.
  const Overdraft overdraft;
  bytes > charge_.bytes() ? charge_.Add(bytes - charge_.bytes())
                          : charge_.Remove(charge_.bytes() - bytes);
}

bool RemoteVariable::lost() const {
  const std::lock_guard lock(mutex_);
  return lost_;
}

std::pair<Tensor, uint64_t> RemoteVariable::Peek(const kernels::Workspace& workspace) {
  std::pair<Tensor, uint64_t> state;
  const auto look_here = [&] {
    const std::lock_guard lock(mutex_);
    NoteLoss();
    state = {first_value_, losses_ * kChangesPerLoss};
    return object_;
  };
  if (!look_here()) return state;
  // The session's steps are held back meanwhile, so this does not wait for a worker to return.
  Require(link_.presence() != Link::Presence::kAbsent, runtime::kWorkerUnavailable,
          "{} does not answer, and has a variable of the session", link_.Describe());
  link_.Attempt(workspace, /*harmless=*/true, [&](const std::shared_ptr<Lease>& lease) {
    const std::shared_ptr<const RemoteObject> object = look_here();
    if (!object) return;
    RemoteObject value(lease);
    pb::PeekRequest request;
    *request.mutable_variable() = object->reference();
    request.set_output(value.id());
    const pb::PeekResponse response =
        link_.NewExchange(*lease, workspace).Call(&pb::Worker::Stub::AsyncPeek, request);
    if (response.unknown()) return;
    state = {{}, state.second + response.changes() + 1};
    if (!response.has_output()) return;
    state.first = RemoteTensor::Made(link_, device_, std::move(value), response.output(),
                                     std::make_shared<Charge>(workspace.account()));
  });
  return state;
}

void RemoteVariable::NoteLoss() {
  if (!object_ || !object_->lost()) return;
  object_ = nullptr;
  first_value_ = {};
  charge_.Remove(charge_.bytes());
  ++losses_;
  lost_ = true;
}

}  // namespace graphd::server::cluster
