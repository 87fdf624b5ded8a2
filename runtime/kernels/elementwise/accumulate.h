#pragma once

#include "runtime/core/tensor.h"
#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/elementwise/map_loops.h"
#include "runtime/kernels/workspace.h"

namespace graphd::kernels {

// target = fn(target, operand) in place, on any number type. It allocates nothing, so an update of
// a variable cannot fail halfway.
class Accumulator {
 public:
  Accumulator(BinaryFn fn, DType dtype);

  // On `count` adjacent elements, at least one.
  void Apply(std::byte* target, const std::byte* operand, int64_t count) const {
    if (widen_) return ApplyWidened(target, operand, count);
    loop_.run({.inputs = {target, operand}, .output = target, .count = count});
  }
  // On two dense tensors of one size.
  void Apply(Tensor& target, const Tensor& operand, const Workspace& workspace) const;

  double nanoseconds_each() const { return loop_.nanoseconds_each; }

 private:
  void ApplyWidened(std::byte* target, const std::byte* operand, int64_t count) const;

  const int64_t element_;
  MapLoop loop_;
  MapLoop widen_;  // Null if the loop takes the type itself.
  MapLoop narrow_;
};

}  // namespace graphd::kernels
