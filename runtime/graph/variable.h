#pragma once

#include <absl/functional/function_ref.h>

#include <mutex>
#include <string>

#include "runtime/graph/node.h"
#include "runtime/kernels/workspace.h"

namespace graphd::runtime {

// A named value that changes. Each operation is atomic, and a value once read stays as it was.
class Variable : public Resource {
 public:
  // The variable in a remote worker, which has taken over from this one.
  class Twin {
   public:
    virtual ~Twin() = default;
    virtual std::pair<Tensor, uint64_t> Peek(const kernels::Workspace& workspace) = 0;
  };

  Variable(std::string name, TensorType type) : name_(std::move(name)), type_(std::move(type)) {}

  // Fails unless the resource in `tensor` is a variable.
  static Variable& In(const Tensor& tensor);

  const std::string& name() const { return name_; }
  const TensorType& type() const { return type_; }
  bool initialized() const;

  // The value, if any, and a number that every change of it raises.
  std::pair<Tensor, uint64_t> Peek(const kernels::Workspace& workspace) const;

  // Where there are remote workers: its device, which the first call decides.
  DeviceId Pin(DeviceId wanted);
  // The first call has `make` take over the value, if there is one.
  std::shared_ptr<Twin> Entrust(absl::FunctionRef<std::shared_ptr<Twin>(const Tensor&)> make);

  // Dense. Fails with kUninitialized before the first Assign.
  Tensor Read() const;
  // With `keep_shape`, fails if the variable has a value of another shape.
  void Assign(const Tensor& value, const kernels::Workspace& workspace, bool keep_shape = false);
  // Drops the value. Returns whether there was one.
  bool Clear();
  // Does nothing if the variable has a value.
  void Initialize(const Tensor& value, const kernels::Workspace& workspace);

  // Lets `update` write to the value: in place, unless someone still holds what they read.
  // `update` checks its operands before it writes, and is not interrupted by cancellation.
  void Update(const kernels::Workspace& workspace,
              absl::FunctionRef<void(Tensor&, const kernels::Workspace&)> update);

 private:
  void RequireValue() const;

  const std::string name_;
  const TensorType type_;
  mutable std::mutex mutex_;
  Tensor value_;
  uint64_t changes_ = 0;
  std::optional<DeviceId> device_;
  std::shared_ptr<Twin> twin_;
};

}  // namespace graphd::runtime
