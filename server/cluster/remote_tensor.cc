#include "server/cluster/remote_tensor.h"

#include "proto/wire/tensor_codec.h"
#include "runtime/kernels/movement/copy.h"
#include "server/cluster/chunks.h"

namespace graphd::server::cluster {
namespace {

Tensor Over(std::shared_ptr<RemoteTensor> remote, DType dtype, Shape shape, DeviceId device) {
  Tensor tensor = dtype == DType::kResource
                      ? Tensor::FromResource(nullptr, UnlimitedAccount()).Over(std::move(remote))
                      : Tensor::FromBuffer(dtype, std::move(shape), std::move(remote));
  tensor.set_device(device);
  return tensor;
}

}  // namespace

RemoteTensor::RemoteTensor(Link& link, DType dtype, const Shape& shape, const Account& account)
    : RemoteBuffer(shape.num_elements() * static_cast<int64_t>(SizeOf(dtype)), account),
      link_(link),
      dtype_(dtype),
      shape_(shape),
      account_(account) {}

RemoteTensor::~RemoteTensor() {
  object_.reset();
  if (bytes() > kLargestInlineBytes) link_.Hurry();
}

Tensor RemoteTensor::Made(Link& link, DeviceId device, RemoteObject object,
                          const pb::Output& output, SharedCharge charge) {
  const DType dtype = wire::Decode(output.type().dtype());
  const Shape shape = wire::Decode(output.type().shape());
  const auto remote = std::make_shared<RemoteTensor>(link, dtype, shape, charge->account());
  remote->object_.emplace(std::move(object));
  remote->charge_ = std::move(charge);
  // It is no larger than what its handle is charged for.
  if (output.has_value()) remote->copy_ = wire::Decode(output.value());
  return Over(remote, dtype, shape, device);
}

Tensor RemoteTensor::Unsent(Link& link, DeviceId device, Tensor value, const Account& account) {
  const auto remote = std::make_shared<RemoteTensor>(link, value.dtype(), value.shape(), account);
  remote->copy_ = std::move(value);
  return Over(remote, remote->dtype_, remote->shape_, device);
}

const RemoteTensor* RemoteTensor::Whole(const Tensor& tensor) {
  const auto* remote = static_cast<const RemoteTensor*>(Of(tensor));
  const bool whole = remote != nullptr && tensor.dense() && tensor.dtype() == remote->dtype_ &&
                     tensor.shape() == remote->shape_;
  return whole ? remote : nullptr;
}

bool RemoteTensor::lost() const {
  const std::lock_guard lock(mutex_);
  return object_ && object_->lost();
}

SharedCharge RemoteTensor::charge() const {
  const std::lock_guard lock(mutex_);
  return charge_;
}

Tensor RemoteTensor::Fetch(const kernels::Workspace& workspace) const {
  Require(dtype_ != DType::kResource, kUnsupported, "a variable or a list cannot leave {}",
          worker());
  std::unique_lock lock(mutex_);
  Tensor value = copy_;
  const bool sent = object_.has_value();
  lock.unlock();
  if (sent) {
    // Even a copy is given only while the worker answers, so that size makes no difference.
    link_.Attempt(workspace, /*harmless=*/true, [&](const std::shared_ptr<Lease>& lease) {
      RequireKept();
      if (!value) value = link_.NewExchange(*lease, workspace).Get(object_->reference());
    });
  }
  return value.dense() && value.offset() == 0 ? value : kernels::Clone(value, workspace);
}

const RemoteObject& RemoteTensor::Settle(const kernels::Workspace& workspace) const {
  std::unique_lock settling(settling_, std::try_to_lock);
  while (!settling &&
         !settling.try_lock_until(std::chrono::system_clock::now() + Cancellation::kPollInterval)) {
    workspace.CheckCancelled();
  }
  if (!object_) {
    link_.Attempt(workspace, /*harmless=*/true, [&](const std::shared_ptr<Lease>& lease) {
      RemoteObject object(lease);
      pb::Chunk first;
      *first.mutable_tensor() = object.reference();
      link_.NewExchange(*lease, workspace).Send(&pb::Worker::Stub::AsyncPut, [&](auto write) {
        SendInChunks(copy_, first, workspace, write);
      });
      const Overdraft overdraft;  // The charge only takes the place of the copy's.
      const int64_t held = dtype_ == DType::kString ? copy_.buffer()->bytes() : bytes();
      auto charge = std::make_shared<Charge>(account_, held);
      const std::lock_guard lock(mutex_);
      object_.emplace(std::move(object));
      charge_ = std::move(charge);
      copy_ = {};
    });
  }
  RequireKept();
  return *object_;
}

void RemoteTensor::Encode(const Lease& lease, const kernels::Workspace& workspace,
                          pb::Input& input) const {
  const RemoteObject& object = Settle(workspace);
  if (&object.lease() == &lease) return input.set_id(object.id());
  link_.Attempt(workspace, /*harmless=*/true,
                [&](const std::shared_ptr<Lease>&) { RequireKept(); });
  if (copy_) return wire::Encode(copy_, *input.mutable_value());
  pb::Input::Peer& peer = *input.mutable_peer();
  peer.set_address(object.lease().address);
  peer.set_name(worker());
  *peer.mutable_tensor() = object.reference();
}

void RemoteTensor::RequireKept() const {
  if (lost()) Fail(runtime::kHandleLost, "a tensor was lost with {}", worker());
}

}  // namespace graphd::server::cluster
