// Ops that make lists of tensors, and take or put single elements.

#include "runtime/ops/list_rules.h"

namespace graphd::runtime {
namespace {

const Attr<DType> kShapeType{"shape_type", DType::kInt32};
const Attr<bool> kGrows{"resize_if_index_out_of_bounds", false};

constexpr Arg kItem{"item", kAnyType, kStrided};

TensorList& NewList(KernelContext& context) {
  return TensorList::NewOutput(context, context.attr(kElementType),
                               SpelledElementShape(context.input(0)));
}

void Length(KernelContext& context) {
  *context.AllocateOutput(0).mutable_data<int32_t>() =
      static_cast<int32_t>(TensorList::In(context.input(0)).size());
}

void ElementShape(KernelContext& context) {
  const Shape& shape = TensorList::In(context.input(0)).element_shape();
  Dispatch<int32_t, int64_t>(context.attr(kShapeType), [&]<class T>(T) {
    const std::vector<T> dims(shape.begin(), shape.end());
    context.SetOutput(0, shape.has_rank() ? Tensor::Of({shape.rank()}, dims, context.account())
                                          : Tensor::Scalar<T>(-1, context.account()));
  });
}

void InferItem(InferContext& context) {
  context.ShapeOfRank(1, 0);
  context.AddOutput(StatedElements(context, 2));
}

void GetItem(KernelContext& context) {
  context.SetOutput(
      0, TensorList::In(context.input(0)).Get(IndexOf(context), StatedElements(context, 2)));
}

void SetItem(KernelContext& context) {
  TensorList& list = TensorList::OutputFromInput(context);
  const int64_t index = IndexOf(context);
  if (context.attr(kGrows) && index >= list.size()) list.Resize(AddDims(index, 1));
  list.Set(index, context.TakeInput(2));
}

void PushBack(KernelContext& context) {
  TensorList& list = TensorList::OutputFromInput(context);
  list.Insert(list.size(), context.TakeInput(1));
}

void InferPop(InferContext& context) {
  InferList(context);
  context.AddOutput(StatedElements(context, 1));
}

void PopBack(KernelContext& context) {
  TensorList& list = TensorList::OutputFromInput(context);
  context.SetOutput(1, list.Get(list.size() - 1, StatedElements(context, 1)));
  list.Erase(list.size() - 1);
}

const RegisterOps kOps{
    {.name = "EmptyTensorList",
     .doc = "A list without elements. `max_num_elements` has no effect.",
     .inputs = {kElementShape, {"max_num_elements", kIndexTypes}},
     .attrs = {&kElementType},
     .infer = InferList,
     .kernel = NewList},
    {.name = "TensorListReserve",
     .doc = "A list whose elements are zeros until they are set.",
     .inputs = {kElementShape, {"num_elements", kIndexTypes}},
     .attrs = {&kElementType},
     .infer = InferListAtIndex,
     .kernel = [](KernelContext& context) { NewList(context).Resize(IndexOf(context)); }},
    {.name = "TensorListLength",
     .doc = "The number of a list's elements, as int32.",
     .inputs = {kListInput},
     .infer = [](InferContext& context) { context.AddOutput(DType::kInt32, {}); },
     .kernel = Length},
    {.name = "TensorListElementShape",
     .doc = "What a list was told of its elements' shape; -1 stands for what is open.",
     .inputs = {kListInput},
     .attrs = {&kShapeType},
     .infer =
         [](InferContext& context) {
           context.AddOutput(TypeAttr(context, kShapeType, kIndexTypes), Shape::UnknownRank());
         },
     .kernel = ElementShape},
    {.name = "TensorListResize",
     .doc = "The list, cut short or filled up with elements that are not set.",
     .inputs = {kListInput, {"size", kIndexTypes}},
     .infer = InferListAtIndex,
     .kernel =
         [](KernelContext& context) {
           TensorList::OutputFromInput(context).Resize(IndexOf(context));
         }},
    {.name = "TensorListGetItem",
     .doc = "One element of a list.",
     .inputs = {kListInput, kListIndex, kElementShape},
     .attrs = {&kElementType},
     .infer = InferItem,
     .kernel = GetItem},
    {.name = "TensorListSetItem",
     .doc = "The list with one element replaced.",
     .inputs = {kListInput, kListIndex, kItem},
     .attrs = {&kGrows},
     .infer = InferListAtIndex,
     .kernel = SetItem},
    {.name = "TensorListPushBack",
     .doc = "The list with one more element at its end.",
     .inputs = {kListInput, kItem},
     .infer = InferList,
     .kernel = PushBack},
    {.name = "TensorListPopBack",
     .doc = "The list without its last element, and that element.",
     .inputs = {kListInput, kElementShape},
     .outputs = {"output_handle", "tensor"},
     .attrs = {&kElementType},
     .infer = InferPop,
     .kernel = PopBack},
    {.name = "TensorListInsert",
     .doc = "The list with one more element, at a position up to its length.",
     .inputs = {kListInput, kListIndex, kItem},
     .infer = InferListAtIndex,
     .kernel =
         [](KernelContext& context) {
           TensorList::OutputFromInput(context).Insert(IndexOf(context), context.input(2));
         }},
    {.name = "TensorListErase",
     .doc = "The list without one element.",
     .inputs = {kListInput, kListIndex},
     .infer = InferListAtIndex,
     .kernel =
         [](KernelContext& context) {
           TensorList::OutputFromInput(context).Erase(IndexOf(context));
         }},
};

}  // namespace
}  // namespace graphd::runtime
