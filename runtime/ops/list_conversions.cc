// Ops that turn a list into one tensor, or a tensor into a list.

#include "runtime/kernels/movement/views.h"
#include "runtime/ops/list_rules.h"

namespace graphd::runtime {
namespace {

const Attr<int64_t> kCount{"num_elements", -1};

constexpr Arg kWhole{"tensor", kValues, kStrided};
constexpr Arg kIndices{"indices", kIndexTypes};

TensorType StatedValues(InferContext& context, int shape) {
  TypeAttr(context, kElementType, kValues);
  return StatedElements(context, shape);
}

void InferStack(InferContext& context) {
  const TensorType each = StatedValues(context, 1);
  context.AddOutput(each.dtype, WithAxis(each.shape, 0, context.attr(kCount)));
}

void Stack(KernelContext& context) {
  const TensorList& list = TensorList::In(context.input(0));
  const int64_t count = context.attr(kCount);
  Require(count == -1 || count == list.size(), kBadSize, "expected a list of {} elements, got {}",
          count, list.size());
  context.SetOutput(
      0, list.Stack(list.AllIndices(), StatedElements(context, 1), 0, context.workspace()));
}

void InferGather(InferContext& context) {
  const TensorType each = StatedValues(context, 2);
  context.AddOutput(each.dtype, WithAxis(each.shape, 0, VectorLength(context, 1)));
}

void Gather(KernelContext& context) {
  context.SetOutput(
      0, TensorList::In(context.input(0))
             .Stack(context.input(1).ToInts(), StatedElements(context, 2), 0, context.workspace()));
}

void InferJoin(InferContext& context) {
  const TensorType each = StatedValues(context, 1);
  const int64_t axis = context.attr(kListAxis);
  context.AddOutput(each.dtype, context.attr(kNewAxis) ? WithAxis(each.shape, axis, kUnknownDim)
                                                       : JoinedShape(each.shape, axis));
}

void Join(KernelContext& context) {
  const TensorList& list = TensorList::In(context.input(0));
  const TensorType each = StatedElements(context, 1);
  const int64_t axis = context.attr(kListAxis);
  context.SetOutput(0, context.attr(kNewAxis)
                           ? list.Stack(list.AllIndices(), each, axis, context.workspace())
                           : list.Concat(each, axis, context.workspace()));
}

void InferConcat(InferContext& context) {
  const TensorType each = StatedValues(context, 1);
  context.AddOutput(each.dtype, JoinedShape(each.shape, 0));
  context.AddOutput(DType::kInt64, {kUnknownDim});
}

// Elements that are not set take their first dimension from `leading_dims`.
void Concat(KernelContext& context) {
  const TensorList& given = TensorList::In(context.input(0));
  TensorType each = StatedElements(context, 1);
  const Dims leading = context.input(2).ToInts();
  TensorList filled(given.dtype(), given.element_shape(), context.account());
  for (const int64_t i : given.AllIndices()) {
    TensorType own = each;
    if (!given.at(i) && i < std::ssize(leading) && own.shape.rank() > 0) own.shape[0] = leading[i];
    filled.Insert(i, given.Get(i, own));
  }
  context.SetOutput(0, filled.Concat(each, 0, context.workspace()));
  context.SetOutput(1, LengthsOf(filled, each, context.account()));
}

void InferFromTensor(InferContext& context) {
  context.RequireRankAtLeast(0, 1);
  InferList(context);
}

TensorList& NewListFor(KernelContext& context, int shape) {
  return TensorList::NewOutput(context, context.input(0).dtype(),
                               SpelledElementShape(context.input(shape)));
}

void FromTensor(KernelContext& context) {
  const Tensor& rows = context.input(0);
  TensorList& list = NewListFor(context, 1);
  list.Resize(rows.dim(0));
  for (int64_t i = 0; i < rows.dim(0); ++i) {
    context.workspace().CheckCancelled();
    list.Set(i, kernels::Selected(rows, 0, i));
  }
}

void Scatter(const Tensor& rows, const Dims& indices, TensorList& list) {
  Require(rows.rank() > 0 && rows.dim(0) == std::ssize(indices), kShapeMismatch,
          "expected {} rows, got shape {}", indices.size(), rows.shape());
  for (int64_t i = 0; i < rows.dim(0); ++i) {
    if (indices[i] >= list.size()) list.Resize(AddDims(indices[i], 1));
    list.Set(indices[i], kernels::Selected(rows, 0, i));
  }
}

void InferScatter(InferContext& context) {
  context.ShapeOfRank(3, 0);
  InferList(context);
}

void ScatterIntoNew(KernelContext& context) {
  TensorList& list = NewListFor(context, 2);
  list.Resize(std::max<int64_t>(context.input(3).ToInts()[0], 0));
  Scatter(context.input(0), context.input(1).ToInts(), list);
}

void AppendParts(const Tensor& whole, int64_t given_axis, const Tensor& sizes, bool drops_axis,
                 TensorList& list) {
  const int axis = NormalizeAxis(given_axis, whole.rank());
  for (const Tensor& part : CutIntoParts(whole, axis, sizes.ToInts())) {
    Require(!drops_axis || part.dim(axis) == 1, kBadSize, "each part must have size 1");
    list.Insert(list.size(), drops_axis ? kernels::Selected(part, axis, 0) : part);
  }
}

void Cut(KernelContext& context) {
  const Tensor& whole = context.input(0);
  AppendParts(whole, context.attr(kListAxis), context.input(1), context.attr(kNewAxis),
              TensorList::NewOutput(context, whole.dtype(), Shape::UnknownRank()));
}

const RegisterOps kOps{
    {.name = "TensorListStack",
     .doc = "A list's elements along a new first axis.",
     .inputs = {kListInput, kElementShape},
     .attrs = {&kElementType, &kCount},
     .infer = InferStack,
     .kernel = Stack},
    {.name = "TensorListGather",
     .doc = "Some of a list's elements along a new first axis.",
     .inputs = {kListInput, kIndices, kElementShape},
     .attrs = {&kElementType},
     .infer = InferGather,
     .kernel = Gather},
    {.name = "TensorListConcatV2",
     .doc = "A list's elements joined along their first axis, and their lengths there.",
     .inputs = {kListInput, kElementShape, {"leading_dims", kIndexTypes}},
     .outputs = {"tensor", "lengths"},
     .attrs = {&kElementType},
     .infer = InferConcat,
     .kernel = Concat},
    {.name = "TensorListJoin",
     .doc = "A list's elements, joined along one of their axes or stacked along a new one.",
     .inputs = {kListInput, kElementShape},
     .attrs = {&kElementType, &kListAxis, &kNewAxis},
     .infer = InferJoin,
     .kernel = Join},
    {.name = "TensorListFromTensor",
     .doc = "A list of a tensor's rows.",
     .inputs = {kWhole, kElementShape},
     .infer = InferFromTensor,
     .kernel = FromTensor},
    {.name = "TensorListScatterV2",
     .doc = "A list of at least `num_elements`, with a tensor's rows at `indices`.",
     .inputs = {kWhole, kIndices, kElementShape, {"num_elements", kIndexTypes}},
     .infer = InferScatter,
     .kernel = ScatterIntoNew},
    {.name = "TensorListScatterIntoExistingList",
     .doc = "The list with a tensor's rows at `indices`.",
     .inputs = {kListInput, kWhole, kIndices},
     .infer = InferList,
     .kernel =
         [](KernelContext& context) {
           Scatter(context.input(1), context.input(2).ToInts(),
                   TensorList::OutputFromInput(context));
         }},
    {.name = "TensorListSplit",
     .doc = "A list of parts of a tensor, with the given lengths along its first axis.",
     .inputs = {kWhole, kElementShape, {"lengths", kIndexTypes}},
     .infer = InferList,
     .kernel =
         [](KernelContext& context) {
           AppendParts(context.input(0), 0, context.input(2), false, NewListFor(context, 1));
         }},
    {.name = "TensorListCut",
     .doc = "The inverse of TensorListJoin: a list of parts of the given sizes.",
     .inputs = {kWhole, {"sizes", kIndexTypes}},
     .attrs = {&kListAxis, &kNewAxis},
     .infer = InferList,
     .kernel = Cut},
};

}  // namespace
}  // namespace graphd::runtime
