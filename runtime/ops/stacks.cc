// The stacks on which TensorFlow 1's loops keep values for their gradients. They change in place.

#include "runtime/ops/list_rules.h"

namespace graphd::runtime {
namespace {

const Attr<DType> kStackedType{"elem_type"};

constexpr Arg kHandle{"handle", kResources};

// It counts as so deep that nothing which holds it can be pushed, so it never holds itself.
class Stack : public Holder {
 public:
  Stack(DType dtype, const Account& account)
      : Holder(kMaxDepth - 1), items_(dtype, Shape::UnknownRank(), account) {}

  static Stack& In(const KernelContext& context) {
    return ResourceIn<Stack>(context.input(0), "a stack");
  }

  void Push(const Tensor& item) {
    Hold(item, kMaxDepth - 1);
    items_.Insert(items_.size(), item);
  }
  Tensor Pop() { return items_.Erase(items_.size() - 1); }

 private:
  TensorList items_;
};

void New(KernelContext& context) {
  const auto stack = std::make_shared<Stack>(context.attr(kStackedType), context.account());
  context.SetOutput(0, Tensor::FromResource(stack, context.account()));
}

void Push(KernelContext& context) {
  Stack::In(context).Push(context.input(1));
  context.SetOutput(0, context.input(1));
}

void Pop(KernelContext& context) {
  const Tensor top = Stack::In(context).Pop();
  context.output_type(0).Check(top, "the top of", "the stack");
  context.SetOutput(0, top);
}

const RegisterOps kOps{
    {.name = "StackV2",
     .doc = "A new stack. `max_size` has no effect.",
     .inputs = {{"max_size", kIndexTypes}},
     .attrs = {&kStackedType},
     .traits = kStateful,
     .infer = InferList,
     .kernel = New},
    {.name = "StackPushV2",
     .doc = "Puts a tensor on a stack, and gives it back.",
     .inputs = {kHandle, {"elem", kAnyType, kStrided}},
     .traits = kStateful,
     .infer = [](InferContext& context) { context.AddOutput(context.dtype(1), context.shape(1)); },
     .kernel = Push},
    {.name = "StackPopV2",
     .doc = "Takes the top tensor off a stack.",
     .inputs = {kHandle},
     .attrs = {&kStackedType},
     .traits = kStateful,
     .infer =
         [](InferContext& context) {
           context.AddOutput(ElementsOf(context.attr(kStackedType), nullptr));
         },
     .kernel = Pop},
};

}  // namespace
}  // namespace graphd::runtime
