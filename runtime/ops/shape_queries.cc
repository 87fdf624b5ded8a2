// Ops whose results are shapes and sizes.

#include <utility>

#include "runtime/graph/builder.h"
#include "runtime/graph/kernel_context.h"
#include "runtime/ops/array_rules.h"

namespace graphd::runtime {
namespace {

const Attr<DType> kOutType{"out_type", DType::kInt32};

void OutputSizes(KernelContext& context, std::span<const int64_t> sizes) {
  Tensor& output = context.AllocateOutput(0);
  Dispatch<int32_t, int64_t>(output.dtype(), [&]<class T>(T) {
    T* next = output.mutable_data<T>();
    for (const int64_t size : sizes) {
      Require(std::in_range<T>(size), kBadSize, "size {} does not fit {}", size, output.dtype());
      *next++ = static_cast<T>(size);
    }
  });
}

void InferShape(InferContext& context) {
  const Shape& shape = context.shape(0);
  context.AddOutput(TypeAttr(context, kOutType, kIndexTypes),
                    {shape.has_rank() ? shape.rank() : kUnknownDim});
}

void RunShape(KernelContext& context) { OutputSizes(context, context.input(0).shape().dims()); }

void InferSize(InferContext& context) {
  context.AddOutput(TypeAttr(context, kOutType, kIndexTypes), {});
}

void RunSize(KernelContext& context) { OutputSizes(context, Dims{context.input(0).size()}); }

// Spelled so, it is a constant wherever the rank is known, even if no dimension is.
std::vector<Value> ExpandRank(Expansion& expansion) {
  Builder& builder = expansion.builder();
  const Value shape = builder.Op("Shape", {expansion.input(0)}, {{"out_type", DType::kInt64}});
  return {builder.Op("Size", {shape})};
}

void InferBroadcastArgs(InferContext& context) {
  const Shape shape = Broadcast(SpelledShape(context, 0), SpelledShape(context, 1));
  context.AddOutput(context.dtype(0), {shape.has_rank() ? shape.rank() : kUnknownDim});
}

void RunBroadcastArgs(KernelContext& context) {
  const Shape shape = Broadcast(Shape(context.input(0).ToInts()), Shape(context.input(1).ToInts()));
  OutputSizes(context, shape.dims());
}

const RegisterOps kOps{
    {.name = "Shape",
     .doc = "The dimensions of a tensor, as a vector.",
     .inputs = {{"input", kValues, kShapeOnly}},
     .attrs = {&kOutType},
     .infer = InferShape,
     .kernel = RunShape},
    {.name = "Size",
     .doc = "The number of elements of a tensor.",
     .inputs = {{"input", kValues, kShapeOnly}},
     .attrs = {&kOutType},
     .infer = InferSize,
     .kernel = RunSize},
    {.name = "Rank",
     .doc = "The number of axes of a tensor.",
     .inputs = {{"input", kValues, kShapeOnly}},
     .expand = ExpandRank},
    {.name = "BroadcastArgs",
     .doc = "The shape that two shapes broadcast to.",
     .inputs = {{"s0", kIndexTypes, kT}, {"s1", kIndexTypes, kT}},
     .infer = InferBroadcastArgs,
     .kernel = RunBroadcastArgs},
};

}  // namespace
}  // namespace graphd::runtime
