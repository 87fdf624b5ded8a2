#pragma once

#include <memory>
#include <string>

#include "runtime/core/tensor.h"

namespace graphd {
namespace client {
class HandleState;
}

// An immutable tensor that stays in the daemon. Copies share it, and when the last one goes it is
// released: with the session's next call, or else within a second.
class Handle {
 public:
  Handle() = default;
  explicit Handle(std::shared_ptr<client::HandleState> state) : state_(std::move(state)) {}

  // The string by which any client of the session can use the tensor.
  const std::string& name() const;
  DType dtype() const;
  const Shape& shape() const;
  const std::string& device() const;

  Tensor Download() const;
  // Gives up ownership: the tensor then lives until someone releases it or the session ends.
  void Disown() const;

  explicit operator bool() const { return state_ != nullptr; }
  // Fails on an empty Handle.
  client::HandleState& state() const;

 private:
  std::shared_ptr<client::HandleState> state_;
};

}  // namespace graphd
