// Ops that reach the session's handles from inside the graph.

#include "runtime/graph/kernel_context.h"

namespace graphd::runtime {
namespace {

// TensorFlow's client wants handles of the form BEFORE;HANDLE;AFTER.
const Attr<std::string> kBefore{"before", ""};
const Attr<std::string> kAfter{"after", ""};

std::string_view HandleIn(const KernelContext& context) {
  return context.input(0).scalar<std::string_view>();
}

void GetHandle(KernelContext& context) {
  std::string handle = context.session().KeepTensor(context.TakeInput(0));
  if (!context.attr(kBefore).empty() || !context.attr(kAfter).empty()) {
    handle = fmt::format("{};{};{}", context.attr(kBefore), handle, context.attr(kAfter));
  }
  context.SetOutput(0, Tensor::Scalar<std::string_view>(handle, context.account()));
}

void InferGetTensor(InferContext& context) {
  context.ShapeOfRank(0, 0);
  context.AddOutput(context.attr(kDTypeAttr), Shape::UnknownRank());
}

void GetTensor(KernelContext& context) {
  Tensor tensor = context.session().FindTensor(HandleIn(context));
  context.output_type(0).Check(tensor, "handle", HandleIn(context));
  context.SetOutput(0, std::move(tensor));
}

const RegisterOps kOps{
    {.name = "GetSessionHandle",
     .doc = "Keeps `value` in the session and returns its handle, which the run must fetch.",
     .inputs = {{"value", kValues}},
     .outputs = {"handle"},
     .attrs = {&kBefore, &kAfter},
     .traits = kStateful,
     .infer = [](InferContext& context) { context.AddOutput(DType::kString, {}); },
     .kernel = GetHandle},
    {.name = "GetSessionTensor",
     .doc = "The tensor that a handle names.",
     .inputs = {{"handle", kStrings}},
     .outputs = {"value"},
     .attrs = {&kDTypeAttr},
     .traits = kStateful,
     .infer = InferGetTensor,
     .kernel = GetTensor},
    {.name = "DeleteSessionTensor",
     .doc = "Releases a handle, which must be alive.",
     .inputs = {{"handle", kStrings}},
     .outputs = {},
     .traits = kStateful,
     .infer = [](InferContext& context) { context.ShapeOfRank(0, 0); },
     .kernel = [](KernelContext& context) { context.session().DeleteTensor(HandleIn(context)); }},
};

}  // namespace
}  // namespace graphd::runtime
