#pragma once

#include "runtime/ops/holder.h"

namespace graphd::runtime {

// One tensor or none, which an edge of type kResource carries.
class Optional : public Holder {
 public:
  explicit Optional(Tensor value = {}) : value_(std::move(value)) {
    if (value_) Hold(value_);
  }

  static Tensor Of(Tensor value, const Account& account) {
    return Tensor::FromResource(std::make_shared<Optional>(std::move(value)), account);
  }
  const Tensor& value() const { return value_; }

 private:
  const Tensor value_;
};

}  // namespace graphd::runtime
