// Ops on lists of tensors. An `element_shape` has -1 for an open dimension, or is -1 itself.

#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/views.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/tensor_list.h"

namespace graphd::runtime {
namespace {

const Attr<DType> kElementType{"element_dtype"};
const Attr<int64_t> kAxis{"axis", 0};
const Attr<bool> kNewAxis{"new_axis", false};

constexpr Arg kListInput{"list", kResources};
constexpr Arg kIndex{"index", kIndexTypes};
constexpr Arg kItem{"item", kValues, kStrided};
constexpr Arg kElementShape{"element_shape", kIndexTypes};

Shape SpelledElementShape(const Tensor& spelling) {
  Shape shape = spelling.rank() == 0 ? Shape::UnknownRank() : Shape(spelling.ToInts());
  shape.Validate();
  return shape;
}

// What the graph knows of the elements, for an op whose last input is their shape.
TensorType StatedElements(InferContext& context) {
  const Tensor* spelling = context.value(context.num_inputs() - 1);
  return {TypeAttr(context, kElementType, kValues),
          spelling != nullptr ? SpelledElementShape(*spelling) : Shape::UnknownRank()};
}

// The shape of the list's elements, which must agree with what the op's last input states.
Shape AgreedShape(const KernelContext& context, const TensorList& list) {
  Require(list.dtype() == context.attr(kElementType), kTypeMismatch, "the list holds {}, not {}",
          list.dtype(), context.attr(kElementType));
  const Shape stated = SpelledElementShape(context.input(context.num_inputs() - 1));
  const std::optional<Shape> agreed = Merge(list.element_shape(), stated);
  Require(agreed.has_value(), kShapeMismatch, "the list's elements have shape {}, not {}",
          list.element_shape(), stated);
  return *agreed;
}

Tensor ItemOfShape(const TensorList& list, int64_t index, const Shape& shape) {
  const Tensor& item = list.at(index);
  Require(shape.Admits(item.shape()), kShapeMismatch, "element {} must have shape {}, got {}",
          index, shape, item.shape());
  return item;
}

void InferList(InferContext& context) { context.AddOutput(DType::kResource, {}); }

void InferListAtIndex(InferContext& context) {
  context.ShapeOfRank(1, 0);
  InferList(context);
}

void InferItem(InferContext& context) {
  context.ShapeOfRank(1, 0);
  context.AddOutput(StatedElements(context));
}

int64_t IndexOf(const KernelContext& context) { return context.input(1).ToInts()[0]; }

void GetItem(KernelContext& context) {
  const TensorList& list = TensorList::In(context.input(0));
  context.SetOutput(0, ItemOfShape(list, IndexOf(context), AgreedShape(context, list)));
}

// The shape of an element as a part of the whole, with the joined axis left open.
template <class Context>
Shape PartShape(const Context& context, Shape element) {
  if (context.attr(kNewAxis)) return WithAxis(element, context.attr(kAxis), kUnknownDim);
  if (element.has_rank()) element[NormalizeAxis(context.attr(kAxis), element.rank())] = kUnknownDim;
  return element;
}

void InferJoin(InferContext& context) {
  const TensorType elements = StatedElements(context);
  context.AddOutput(elements.dtype, PartShape(context, elements.shape));
}

void Join(KernelContext& context) {
  const TensorList& list = TensorList::In(context.input(0));
  const Shape agreed = AgreedShape(context, list);
  Shape shape = PartShape(context, list.size() > 0 ? ItemOfShape(list, 0, agreed).shape() : agreed);
  Require(shape.has_rank(), kBadValue, "the list is empty, and its elements' shape is not known");
  const int axis = NormalizeAxis(context.attr(kAxis), shape.rank());
  const bool stacks = context.attr(kNewAxis);
  const Shape each = stacks && list.size() > 0 ? list.at(0).shape() : shape;
  shape[axis] = 0;
  for (int64_t i = 0; i < list.size(); ++i) {
    const Tensor item = ItemOfShape(list, i, each);
    shape[axis] = AddDims(shape[axis], stacks ? 1 : item.dim(axis));
  }
  const Tensor& whole = context.AllocateOutput(0, shape);
  for (int64_t i = 0, begin = 0; i < list.size(); ++i) {
    const int64_t size = stacks ? 1 : list.at(i).dim(axis);
    Tensor place =
        stacks ? kernels::Selected(whole, axis, i) : kernels::Narrowed(whole, axis, begin, size);
    kernels::Copy(list.at(i), place, context.workspace());
    context.workspace().CheckCancelled();
    begin += size;
  }
}

void InferCut(InferContext& context) {
  context.ShapeOfRank(1, 1);
  InferList(context);
}

void Cut(KernelContext& context) {
  const Tensor& whole = context.input(0);
  const int axis = NormalizeAxis(context.attr(kAxis), whole.rank());
  const bool drops_axis = context.attr(kNewAxis);
  TensorList& list = TensorList::NewOutput(context, whole.dtype(), Shape::UnknownRank());
  int64_t begin = 0;
  for (const int64_t size : context.input(1).ToInts()) {
    Require(size >= 0 && size <= whole.dim(axis) - begin && (!drops_axis || size == 1), kBadSize,
            "cannot cut a part of size {} at {} from an axis of {}", size, begin, whole.dim(axis));
    list.Insert(list.size(), drops_axis ? kernels::Selected(whole, axis, begin)
                                        : kernels::Narrowed(whole, axis, begin, size));
    begin += size;
  }
  Require(begin == whole.dim(axis), kBadSize, "the sizes must add up to {}, got {}",
          whole.dim(axis), begin);
}

const RegisterOps kOps{
    {.name = "EmptyTensorList",
     .doc = "A list without elements. `max_num_elements` has no effect.",
     .inputs = {kElementShape, {"max_num_elements", kIndexTypes}},
     .attrs = {&kElementType},
     .infer = InferList,
     .kernel =
         [](KernelContext& context) {
           TensorList::NewOutput(context, context.attr(kElementType),
                                 SpelledElementShape(context.input(0)));
         }},
    {.name = "TensorListLength",
     .doc = "The number of a list's elements, as int32.",
     .inputs = {kListInput},
     .infer = [](InferContext& context) { context.AddOutput(DType::kInt32, {}); },
     .kernel =
         [](KernelContext& context) {
           *context.AllocateOutput(0).mutable_data<int32_t>() =
               static_cast<int32_t>(TensorList::In(context.input(0)).size());
         }},
    {.name = "TensorListGetItem",
     .doc = "One element of a list.",
     .inputs = {kListInput, kIndex, kElementShape},
     .attrs = {&kElementType},
     .infer = InferItem,
     .kernel = GetItem},
    {.name = "TensorListInsert",
     .doc = "The list with one more element, at a position up to its length.",
     .inputs = {kListInput, kIndex, kItem},
     .infer = InferListAtIndex,
     .kernel =
         [](KernelContext& context) {
           TensorList::OutputFromInput(context).Insert(IndexOf(context), context.input(2));
         }},
    {.name = "TensorListErase",
     .doc = "The list without one element.",
     .inputs = {kListInput, kIndex},
     .infer = InferListAtIndex,
     .kernel =
         [](KernelContext& context) {
           TensorList::OutputFromInput(context).Erase(IndexOf(context));
         }},
    {.name = "TensorListJoin",
     .doc = "A list's elements, joined along one of their axes or stacked along a new one.",
     .inputs = {kListInput, kElementShape},
     .attrs = {&kElementType, &kAxis, &kNewAxis},
     .infer = InferJoin,
     .kernel = Join},
    {.name = "TensorListCut",
     .doc = "The inverse of TensorListJoin: a list of parts of the given sizes.",
     .inputs = {{"whole", kValues, kStrided}, {"sizes", kIndexTypes}},
     .attrs = {&kAxis, &kNewAxis},
     .infer = InferCut,
     .kernel = Cut},
};

}  // namespace
}  // namespace graphd::runtime
