#include "runtime/graph/variable.h"

#include "runtime/kernels/movement/copy.h"

namespace graphd::runtime {

Variable& Variable::In(const Tensor& tensor) {
  auto* variable = dynamic_cast<Variable*>(tensor.resource().get());
  Require(variable != nullptr, kTypeMismatch, "the resource is not a variable");
  return *variable;
}

bool Variable::initialized() const {
  const std::lock_guard lock(mutex_);
  return static_cast<bool>(value_);
}

std::pair<Tensor, uint64_t> Variable::Peek(const kernels::Workspace& workspace) const {
  std::unique_lock lock(mutex_);
  if (const std::shared_ptr<Twin> twin = twin_) {
    const uint64_t earlier = changes_;
    lock.unlock();
    auto [value, changes] = twin->Peek(workspace);
    return {std::move(value), earlier + changes};
  }
  Tensor value = value_;
  if (device_) value.set_device(*device_);
  return {std::move(value), changes_};
}

DeviceId Variable::Pin(DeviceId wanted) {
  const std::lock_guard lock(mutex_);
  if (!device_) device_ = wanted;
  return *device_;
}

std::shared_ptr<Variable::Twin> Variable::Entrust(
    absl::FunctionRef<std::shared_ptr<Twin>(const Tensor&)> make) {
  const std::lock_guard lock(mutex_);
  if (!twin_) twin_ = make(value_);
  value_ = {};
  return twin_;
}

Tensor Variable::Read() const {
  const std::lock_guard lock(mutex_);
  RequireValue();
  return value_;
}

void Variable::Assign(const Tensor& value, const kernels::Workspace& workspace, bool keep_shape) {
  type_.Check(value, "the value of variable", name_);
  Tensor compact = kernels::Compact(value, workspace);
  const std::lock_guard lock(mutex_);
  Require(!keep_shape || !value_ || value_.shape() == value.shape(), kShapeMismatch,
          "variable '{}' must keep its shape {}, got {}", name_, value_.shape(), value.shape());
  ++changes_;
  std::swap(value_, compact);
}

bool Variable::Clear() {
  const std::lock_guard lock(mutex_);
  ++changes_;
  return static_cast<bool>(std::exchange(value_, {}));
}

void Variable::Initialize(const Tensor& value, const kernels::Workspace& workspace) {
  type_.Check(value, "the value of variable", name_);
  const std::lock_guard lock(mutex_);
  if (value_) return;
  ++changes_;
  value_ = kernels::Compact(value, workspace);
}

void Variable::Update(const kernels::Workspace& workspace,
                      absl::FunctionRef<void(Tensor&, const kernels::Workspace&)> update) {
  const std::lock_guard lock(mutex_);
  RequireValue();
  ++changes_;
  if (value_.exclusive()) return update(value_, workspace.Uncancellable());
  Tensor copy = kernels::Clone(value_, workspace);
  update(copy, workspace);
  // New strings still point into the update's operands.
  value_ = copy.dtype() == DType::kString ? kernels::Clone(copy, workspace) : std::move(copy);
}

void Variable::RequireValue() const {
  Require(!twin_, kUnsupported, "variable '{}' is on a remote worker, and only that can use it",
          name_);
  Require(static_cast<bool>(value_), kUninitialized, "variable '{}' has not been assigned a value",
          name_);
}

}  // namespace graphd::runtime
