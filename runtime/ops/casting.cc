// Ops that change the type of numbers.

#include "runtime/graph/builder.h"
#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/elementwise.h"

namespace graphd::runtime {
namespace {

constexpr TypeSet kCastable = kNumbers | kBools;

const Attr<DType> kDstT{"DstT"};
const Attr<DType> kType{"type"};
const Attr<bool> kTruncate{"Truncate", false};

void InferCast(InferContext& context) {
  Require(!context.attr(kTruncate), kUnsupported, "casts always round; Truncate must be false");
  context.AddOutput(TypeAttr(context, kDstT, kCastable), context.shape(0));
}

kernels::MapLoop CastLoop(const Node& node) {
  const DType to = node.attr(kDstT);
  return to != node.InputType(0) ? kernels::FindCastLoop(node.InputType(0), to)
                                 : kernels::MapLoop();
}

void Cast(KernelContext& context) {
  if (const kernels::MapLoop loop = CastLoop(context.node())) return MapInputs(context, loop);
  const kernels::Workspace& workspace = context.workspace();
  context.SetOutput(0, kernels::CastTo(context.attr(kDstT),
                                       kernels::Dense(context.input(0), workspace), workspace));
}

void InferBitcast(InferContext& context) {
  const DType dtype = TypeAttr(context, kType, kCastable);
  const auto from = static_cast<int64_t>(SizeOf(context.dtype(0)));
  const auto to = static_cast<int64_t>(SizeOf(dtype));
  Shape shape = context.shape(0);
  if (from > to) shape = Concatenate(shape, {from / to});
  if (from < to && shape.has_rank()) {
    const int last = shape.rank() - 1;
    Require(last >= 0 && (shape[last] == kUnknownDim || shape[last] == to / from), kShapeMismatch,
            "to make {} of {}, the last dimension must be {}, got shape {}", dtype,
            context.dtype(0), to / from, shape);
    shape = Subshape(shape, 0, last);
  }
  context.AddOutput(dtype, shape);
}

void Bitcast(KernelContext& context) {
  const Tensor& x = context.input(0);
  const std::span<const std::byte> bytes(x.data(), x.bytes());
  context.SetOutput(
      0, Tensor::FromBytes(context.attr(kType), context.output_shape(0), bytes, context.account()));
}

// On the platforms that graphd runs on, a long double holds every value of every number type.
long double ElementOf(const Tensor& wide, int64_t index) {
  long double element = 0;
  kernels::DispatchWide(wide.dtype(), [&]<class T>(T) { element = wide.data<T>()[index]; });
  return element;
}

void RequireExact(const Tensor& value, const Tensor& converted,
                  const kernels::Workspace& workspace) {
  const Tensor given = kernels::CastTo(kernels::WideType(value.dtype()), value, workspace);
  const Tensor held = kernels::CastTo(kernels::WideType(converted.dtype()), converted, workspace);
  for (int64_t i = 0; i < given.size(); ++i) {
    Require(ElementOf(given, i) == ElementOf(held, i), kTypeMismatch,
            "the other operand is of type {}, which cannot hold {}; cast it first",
            converted.dtype(), ElementOf(given, i));
  }
}

std::vector<Value> ExpandConstLike(Expansion& expansion) {
  const kernels::Workspace& workspace = expansion.builder().workspace();
  const DType dtype = expansion.input(0).dtype();
  const Tensor value = kernels::Dense(expansion.attr(kValueAttr), workspace);
  if (value.dtype() == dtype) return {expansion.builder().Constant(value)};
  Require(kCastable.contains(dtype) && kCastable.contains(value.dtype()), kTypeMismatch,
          "a value of type {} cannot take the other operand's type, {}", value.dtype(), dtype);
  Tensor converted = kernels::CastTo(dtype, value, workspace);
  if (!kFloats.contains(dtype)) RequireExact(value, converted, workspace);
  return {expansion.builder().Constant(std::move(converted))};
}

const RegisterOps kOps{
    {.name = "Cast",
     .doc = "Converts to DstT. A float goes to an integer toward zero and within range, NaN to 0.",
     .inputs = {{"x", kCastable, kStrided}},
     .attrs = {&kDstT, &kTruncate},
     .infer = InferCast,
     .kernel = Cast,
     .loop = CastLoop},
    {.name = "Bitcast",
     .doc = "The same bits as another type. The parts of the wider one lie along a last axis.",
     .inputs = {{"input", kCastable}},
     .attrs = {&kType},
     .infer = InferBitcast,
     .kernel = Bitcast},
    {.name = "ConstLike",
     .doc = "The constant `value` in the type of `like`; an integer type must hold it exactly.",
     .inputs = {{"like", kValues, kShapeOnly}},
     .attrs = {&kValueAttr},
     .expand = ExpandConstLike},
};

}  // namespace
}  // namespace graphd::runtime
