#include <algorithm>

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/pacer.h"
#include "runtime/ops/array_rules.h"

namespace graphd::runtime {
namespace {

const Attr<bool> kReverse{"reverse", false};

void InferNthElement(InferContext& context) {
  context.RequireRankAtLeast(0, 1);
  context.ShapeOfRank(1, 0);
  const Shape& shape = context.shape(0);
  const int64_t n = context.integer(1).value_or(0);
  Require(n >= 0, kBadValue, "n must not be negative, got {}", n);
  if (!shape.has_rank()) return LikeFirstInput(context);
  const int64_t length = shape.dims().back();
  Require(length == kUnknownDim || n < length, kBadValue,
          "n must be below the last dimension, {}, got {}", length, n);
  context.AddOutput(context.dtype(0), Subshape(shape, 0, shape.rank() - 1));
}

void NthElement(KernelContext& context) {
  Tensor rows = context.TakeWritableInput(0);
  const int64_t length = rows.shape().dims().back();
  const int64_t given = context.input(1).ToInts().front();
  const int64_t n = context.attr(kReverse) ? length - 1 - given : given;
  Tensor& output = context.AllocateOutput(0);
  kernels::DispatchWide(rows.dtype(), [&]<class T>(T) {
    context.workspace().ForEachRange(output.size(), 5.0 * length, 1, [&](int64_t i, int64_t end) {
      kernels::Pacer pacer(context.workspace());
      for (; i < end; ++i) {
        T* const row = rows.mutable_data<T>() + i * length;
        T* const unordered =
            std::partition(row, row + length, pacer.Paced([](T x) { return x == x; }));
        if (row + n < unordered)
          std::nth_element(row, row + n, unordered, pacer.Paced(std::less()));
        output.mutable_data<T>()[i] = row[n];
      }
    });
  });
}

const RegisterOps kOps{
    {.name = "NthElement",
     .doc = "What sorting the last axis would put at position n. NaN counts as the largest.",
     .inputs = {{"input", kNumbers, kT}, {"n", kIndexTypes}},
     .outputs = {"values"},
     .attrs = {&kReverse},
     .traits = kWidens,
     .infer = InferNthElement,
     .kernel = NthElement},
};

}  // namespace
}  // namespace graphd::runtime
