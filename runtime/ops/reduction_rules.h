#pragma once

#include <span>

#include "runtime/kernels/reductions/reduce.h"

// What the plain reductions share with those that close a formula.
namespace graphd::runtime {

// Fails on an axis that is out of range, or is named twice.
kernels::AxisSet ToAxisSet(const Dims& axes, int rank);
Shape ReducedShape(const Shape& input, kernels::AxisSet axes, bool keep_dims);

// Makes a tensor of `shape` from inputs that broadcast to `whole`.
using Reducer = absl::FunctionRef<Tensor(std::span<const Tensor> inputs, const Shape& whole,
                                         kernels::AxisSet axes, const Shape& shape)>;

// Shows `reduce` an image with its channels last, if it lies so: then only the result is
// transposed.
Tensor ReduceAsTheyLie(std::span<const Tensor> inputs, const Shape& whole, kernels::AxisSet axes,
                       const Shape& shape, Reducer reduce, const kernels::Workspace& workspace);

}  // namespace graphd::runtime
