// Ops that move the elements along an axis round, or mirror them.

#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/views.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/matrix_rules.h"
#include "runtime/ops/spelled.h"

namespace graphd::runtime {
namespace {

using kernels::Narrowed;
using kernels::Reversed;

const Attr<int64_t> kSeqDim{"seq_dim"};
const Attr<int64_t> kBatchDim{"batch_dim", 0};
const Attr<std::string> kMode{"mode"};

void CopyTo(Tensor to, const Tensor& from, const KernelContext& context) {
  kernels::Copy(from, to, context.workspace());
}

void InferReverse(InferContext& context) {
  context.AddOutput(context.dtype(0), ShapeWithEntryPerAxis(context, 0, 1));
}

void RunReverse(KernelContext& context) {
  Tensor view = context.input(0);
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (context.input(1).data<bool>()[axis]) view = Reversed(view, axis);
  }
  context.SetOutput(0, std::move(view));
}

void InferReverseSequence(InferContext& context) {
  const Shape& shape = context.shape(0);
  const int64_t count = VectorLength(context, 1);
  if (shape.has_rank()) {
    const int batch = NormalizeAxis(context.attr(kBatchDim), shape.rank());
    Require(batch != NormalizeAxis(context.attr(kSeqDim), shape.rank()), kBadAttribute,
            "'batch_dim' and 'seq_dim' are both {}", batch);
    Require(MergeDims(shape[batch], count).has_value(), kShapeMismatch,
            "expected a length for each of {} sequences, got {}", shape[batch], count);
  }
  LikeFirstInput(context);
}

void RunReverseSequence(KernelContext& context) {
  const Tensor& input = context.input(0);
  const int batch = NormalizeAxis(context.attr(kBatchDim), input.rank());
  const int time = NormalizeAxis(context.attr(kSeqDim), input.rank());
  const Tensor& output = context.AllocateOutput(0);
  const Tensor lengths = kernels::CastTo(DType::kInt64, context.input(1), context.workspace());
  for (int64_t i = 0; const int64_t length : lengths.values<int64_t>()) {
    context.workspace().CheckCancelled();
    const int64_t most = input.dim(time);
    Require(length >= 0 && length <= most, kBadValue, "length {} is not in [0, {}]", length, most);
    const Tensor from = Narrowed(input, batch, i, 1);
    const Tensor to = Narrowed(output, batch, i++, 1);
    CopyTo(Narrowed(to, time, 0, length), Reversed(Narrowed(from, time, 0, length), time), context);
    CopyTo(Narrowed(to, time, length, most - length), Narrowed(from, time, length, most - length),
           context);
  }
}

void InferRoll(InferContext& context) {
  context.RequireRankAtLeast(0, 1);
  const std::optional<Shape> shape = Merge(context.shape(1), context.shape(2));
  Require(shape && shape->rank() <= 1, kShapeMismatch,
          "'shift' and 'axis' must be scalars or vectors alike, got {} and {}", context.shape(1),
          context.shape(2));
  LikeFirstInput(context);
}

// Each axis from `axis` on that has a shift splits the copy in two.
void CopyRolled(const Tensor& to, const Tensor& from, const Dims& shifts, int axis,
                const KernelContext& context) {
  if (axis == from.rank()) return CopyTo(to, from, context);
  const int64_t shift = shifts[axis];
  const int64_t rest = from.dim(axis) - shift;
  CopyRolled(Narrowed(to, axis, shift, rest), Narrowed(from, axis, 0, rest), shifts, axis + 1,
             context);
  if (shift == 0) return;
  context.workspace().CheckCancelled();
  CopyRolled(Narrowed(to, axis, 0, shift), Narrowed(from, axis, rest, shift), shifts, axis + 1,
             context);
}

void RunRoll(KernelContext& context) {
  const Tensor& input = context.input(0);
  const Dims axes = context.input(2).ToInts();
  Dims shifts(input.rank(), 0);
  for (size_t i = 0; const int64_t shift : context.input(1).ToInts()) {
    const int axis = NormalizeAxis(axes[i++], input.rank());
    const int64_t dim = input.dim(axis);
    shifts[axis] = (shifts[axis] + shift % dim + dim) % dim;
  }
  CopyRolled(context.AllocateOutput(0), input, shifts, 0, context);
}

// How many elements at an edge have no mirror image.
template <class Context>
int64_t SkippedAtEdge(const Context& context) {
  const std::string& mode = context.attr(kMode);
  Require(mode == "REFLECT" || mode == "SYMMETRIC", kBadAttribute,
          "attribute 'mode' must be REFLECT or SYMMETRIC, got '{}'", mode);
  return mode == "REFLECT" ? 1 : 0;
}

// The gradient takes the paddings off again.
template <bool kIsGradient>
void InferMirrorPad(InferContext& context) {
  const int64_t skipped = SkippedAtEdge(context);
  Shape shape = ShapeWithPairPerAxis(context, 0, 1);
  const std::optional<Dims> paddings = context.ints(1);
  if (!paddings) return context.AddOutput(context.dtype(0), RankOnly(shape));
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const auto [least, most] = std::minmax((*paddings)[2 * axis], (*paddings)[2 * axis + 1]);
    Require(least >= 0, kBadSize, "a padding cannot be negative, got {}", least);
    if (shape[axis] == kUnknownDim) continue;
    const int64_t both = AddDims(least, most);
    const int64_t inner = kIsGradient ? shape[axis] - both : shape[axis];
    Require(most == 0 || most <= inner - skipped, kBadSize,
            "a padding of {} is too large to mirror an axis of size {}", most, inner);
    shape[axis] = kIsGradient ? inner : inner + both;
  }
  context.AddOutput(context.dtype(0), shape);
}

// Grows the filled box one axis at a time, from the last.
void RunMirrorPad(KernelContext& context) {
  const Tensor& input = context.input(0);
  const Dims paddings = context.input(1).ToInts();
  const int64_t skipped = SkippedAtEdge(context);
  std::vector<Tensor> boxes{context.AllocateOutput(0)};
  for (int axis = 0; axis < input.rank(); ++axis)
    boxes.push_back(Narrowed(boxes.back(), axis, paddings[2 * axis], input.dim(axis)));
  CopyTo(boxes.back(), input, context);
  for (int axis = input.rank() - 1; axis >= 0; --axis) {
    const auto mirror = [&](int64_t to, int64_t from, int64_t size) {
      CopyTo(Narrowed(boxes[axis], axis, to, size),
             Reversed(Narrowed(boxes[axis], axis, from, size), axis), context);
    };
    const int64_t before = paddings[2 * axis];
    const int64_t after = paddings[2 * axis + 1];
    const int64_t end = before + input.dim(axis);
    mirror(0, before + skipped, before);
    mirror(end, end - skipped - after, after);
  }
}

std::vector<Value> FoldMirrorImages(Expansion& expansion) {
  Builder& builder = expansion.builder();
  const Dims paddings = expansion.input(1).constant()->ToInts();
  const int64_t skipped = SkippedAtEdge(expansion);
  Value x = expansion.input(0);
  for (int axis = 0; axis < RankOf(x); ++axis) {
    const int64_t before = paddings[2 * axis];
    const int64_t after = paddings[2 * axis + 1];
    if (before + after == 0) continue;
    const Tensor& padded = *x.constant();
    const int64_t size = padded.dim(axis) - before - after;
    Tensor inner = kernels::Clone(Narrowed(padded, axis, before, size), builder.workspace());
    const auto fold = [&](int64_t to, int64_t from, int64_t count) {
      const auto dense = [&](const Tensor& view) {
        return builder.Constant(kernels::Clone(view, builder.workspace()));
      };
      Tensor edge = Narrowed(inner, axis, to, count);
      const Value sum = dense(edge) + dense(Reversed(Narrowed(padded, axis, from, count), axis));
      kernels::Copy(*sum.constant(), edge, builder.workspace());
    };
    fold(skipped, 0, before);
    fold(size - skipped - after, before + size, after);
    x = builder.Constant(std::move(inner));
  }
  return {x};
}

const RegisterOps kOps{
    {.name = "Reverse",
     .doc = "Reverses the axes for which `dims` is true.",
     .inputs = {{"tensor", kValues, kStrided}, {"dims", kBools}},
     .infer = InferReverse,
     .kernel = RunReverse},
    {.name = "ReverseSequence",
     .doc = "Reverses the first seq_lengths[i] steps of each sequence i.",
     .inputs = {{"input", kValues, kStrided}, {"seq_lengths", kIndexTypes}},
     .attrs = {&kSeqDim, &kBatchDim},
     .infer = InferReverseSequence,
     .kernel = RunReverseSequence},
    {.name = "Roll",
     .doc = "Shifts the elements along axes; those that leave one end enter at the other.",
     .inputs = {{"input", kValues, kStrided}, {"shift", kIndexTypes}, {"axis", kIndexTypes}},
     .infer = InferRoll,
     .kernel = RunRoll},
    {.name = "MirrorPad",
     .doc = "Pads with mirror images, which repeat the edge if SYMMETRIC and not if REFLECT.",
     .inputs = {{"input", kValues, kStrided}, {"paddings", kIndexTypes}},
     .attrs = {&kMode},
     .infer = InferMirrorPad<false>,
     .kernel = RunMirrorPad},
    {.name = "MirrorPadGrad",
     .doc = "The gradient of MirrorPad.",
     .inputs = {{"input", kNumbers}, {"paddings", kIndexTypes}},
     .attrs = {&kMode},
     .infer = InferMirrorPad<true>,
     .kernel = Eagerly(FoldMirrorImages)},
};

}  // namespace
}  // namespace graphd::runtime
