// The arrays of TensorFlow 1's loops. Unlike lists, they change in place. A `flow` is a
// scalar without meaning, which orders the ops on one array.

#include <map>

#include "runtime/kernels/movement/views.h"
#include "runtime/ops/list_rules.h"
#include "runtime/ops/variants.h"

namespace graphd::runtime {
namespace {

const Attr<Shape> kShapeOfElements{"element_shape", Shape::UnknownRank()};
const Attr<Shape> kShapeOfRows{"element_shape_except0", Shape::UnknownRank()};
const Attr<bool> kDynamicSize{"dynamic_size", false};
const Attr<std::string> kSource{"source"};

constexpr Arg kHandle{"handle", kResources};
constexpr Arg kFlow{"flow_in", {DType::kFloat32}};
constexpr Arg kValue{"value", kValues, kStrided};

class TensorArray : public Resource {
 public:
  TensorArray(DType dtype, const Shape& shape, bool grows, bool adds, const Account& account)
      : items_(dtype, shape, account), grows_(grows), adds_(adds) {}

  static TensorArray& In(const KernelContext& context) {
    return ResourceIn<TensorArray>(context.input(0), "a TensorArray");
  }

  const TensorList& items() const { return items_; }
  void Resize(int64_t size) {
    items_.Resize(size);
    written_.resize(size);
  }

  void Write(int64_t index, const Tensor& value, const kernels::Workspace& workspace) {
    if (grows_ && index >= items_.size()) Resize(AddDims(index, 1));
    const Tensor& earlier = items_.at(index);
    Require(adds_ || !written_[index], kBadValue, "position {} has already been written to", index);
    items_.Set(index, written_[index] ? AddVariants(earlier, value, workspace) : value);
    written_[index] = true;
  }

  // The gradient of a split is a concatenation of its parts, without what was written after them.
  void NoteSplit(int64_t parts) {
    if (!adds_) split_parts_ = parts;
  }
  int64_t PartsToJoin() const {
    return adds_ ? split_parts_.value_or(items_.size()) : items_.size();
  }

  // One for each `source`. It starts as zeros in this one's shapes, and adds up what is written.
  Tensor Gradient(const std::string& source, const Account& account) {
    Require(depth_ < kMaxDerivatives, kLimitExceeded, "gradients of arrays nest too deeply");
    Tensor& handle = gradients_[source];
    if (handle) return handle;
    const auto gradient =
        std::make_shared<TensorArray>(items_.dtype(), items_.element_shape(), false, true, account);
    gradient->depth_ = depth_ + 1;
    gradient->split_parts_ = split_parts_;
    gradient->Resize(items_.size());
    for (const int64_t i : items_.AllIndices()) {
      if (items_.at(i))
        gradient->items_.Set(i, BroadcastZeros(items_.dtype(), items_.at(i).shape()));
    }
    return handle = Tensor::FromResource(gradient, account);
  }

 private:
  static constexpr int kMaxDerivatives = 16;

  TensorList items_;
  std::vector<bool> written_;
  const bool grows_;
  const bool adds_;
  int depth_ = 0;
  std::optional<int64_t> split_parts_;
  std::map<std::string, Tensor> gradients_;
};

void InferFlow(InferContext& context) { context.AddOutput(DType::kFloat32, {}); }

void InferHandleAndFlow(InferContext& context) {
  InferList(context);
  InferFlow(context);
}

void SetFlow(KernelContext& context) {
  *context.AllocateOutput(context.num_outputs() - 1).mutable_data<float>() = 0;
}

TensorType Expected(const auto& context, const Shape& shape = Shape::UnknownRank()) {
  Require(kValues.contains(context.attr(kDTypeAttr)), kUnsupported,
          "an array cannot hold resources");
  return {context.attr(kDTypeAttr), shape};
}

void InferNew(InferContext& context) {
  context.ShapeOfRank(0, 0);
  InferHandleAndFlow(context);
}

void New(KernelContext& context) {
  const auto array =
      std::make_shared<TensorArray>(Expected(context).dtype, context.attr(kShapeOfElements),
                                    context.attr(kDynamicSize), false, context.account());
  array->Resize(context.input(0).ToInts()[0]);
  context.SetOutput(0, Tensor::FromResource(array, context.account()));
  SetFlow(context);
}

void Gradient(KernelContext& context) {
  context.SetOutput(0, TensorArray::In(context).Gradient(context.attr(kSource), context.account()));
  SetFlow(context);
}

void InferWrite(InferContext& context) {
  context.ShapeOfRank(1, 0);
  InferFlow(context);
}

void Write(KernelContext& context) {
  TensorArray::In(context).Write(IndexOf(context), context.input(2), context.workspace());
  SetFlow(context);
}

void Scatter(KernelContext& context) {
  const Dims indices = context.input(1).ToInts();
  const Tensor& rows = context.input(2);
  Require(rows.rank() > 0 && rows.dim(0) == std::ssize(indices), kShapeMismatch,
          "expected {} rows, got shape {}", indices.size(), rows.shape());
  for (int64_t i = 0; i < rows.dim(0); ++i) {
    context.workspace().CheckCancelled();
    TensorArray::In(context).Write(indices[i], kernels::Selected(rows, 0, i), context.workspace());
  }
  SetFlow(context);
}

void Split(KernelContext& context) {
  const Tensor& whole = context.input(1);
  int64_t index = 0;
  for (const Tensor& part :
       CutIntoParts(whole, NormalizeAxis(0, whole.rank()), context.input(2).ToInts())) {
    TensorArray::In(context).Write(index++, part, context.workspace());
  }
  TensorArray::In(context).NoteSplit(index);
  SetFlow(context);
}

void InferRead(InferContext& context) {
  context.ShapeOfRank(1, 0);
  context.AddOutput(Expected(context));
}

void InferGather(InferContext& context) {
  context.AddOutput(Expected(context).dtype,
                    WithAxis(context.attr(kShapeOfElements), 0, VectorLength(context, 1)));
}

void Gather(KernelContext& context) {
  const TensorType each = Expected(context, context.attr(kShapeOfElements));
  context.SetOutput(0, TensorArray::In(context).items().Stack(context.input(1).ToInts(), each, 0,
                                                              context.workspace()));
}

void InferConcat(InferContext& context) {
  context.AddOutput(Expected(context, WithAxis(context.attr(kShapeOfRows), 0, kUnknownDim)));
  context.AddOutput(DType::kInt64, {kUnknownDim});
}

void Concat(KernelContext& context) {
  const TensorArray& array = TensorArray::In(context);
  TensorList items(array.items().dtype(), array.items().element_shape(), context.account());
  for (int64_t i = 0; i < array.PartsToJoin(); ++i) items.Insert(i, array.items().at(i));
  context.SetOutput(0, items.Concat(context.output_type(0), 0, context.workspace()));
  context.SetOutput(1, LengthsOf(items, context.output_type(0), context.account()));
}

OpDef Stateful(OpDef op) {
  op.traits = kStateful;
  return op;
}

const RegisterOps kOps{
    Stateful({.name = "TensorArrayV3",
              .doc = "A new array, each element of which can be written once.",
              .inputs = {{"size", kIndexTypes}},
              .outputs = {"handle", "flow"},
              .attrs = {&kDTypeAttr, &kShapeOfElements, &kDynamicSize},
              .infer = InferNew,
              .kernel = New}),
    Stateful({.name = "TensorArrayGradV3",
              .doc = "The array that adds up an array's gradients for `source`.",
              .inputs = {kHandle, kFlow},
              .outputs = {"grad_handle", "flow_out"},
              .attrs = {&kSource},
              .infer = InferHandleAndFlow,
              .kernel = Gradient}),
    Stateful({.name = "TensorArrayWriteV3",
              .doc = "Writes one element of an array.",
              .inputs = {kHandle, kListIndex, kValue, kFlow},
              .infer = InferWrite,
              .kernel = Write}),
    Stateful({.name = "TensorArrayScatterV3",
              .doc = "Writes a tensor's rows to an array at `indices`.",
              .inputs = {kHandle, {"indices", kIndexTypes}, kValue, kFlow},
              .infer = InferFlow,
              .kernel = Scatter}),
    Stateful({.name = "TensorArraySplitV3",
              .doc = "Writes parts of a tensor, of the given lengths, to an array.",
              .inputs = {kHandle, kValue, {"lengths", kIndexTypes}, kFlow},
              .infer = InferFlow,
              .kernel = Split}),
    Stateful({.name = "TensorArrayReadV3",
              .doc = "One element of an array.",
              .inputs = {kHandle, kListIndex, kFlow},
              .attrs = {&kDTypeAttr},
              .infer = InferRead,
              .kernel =
                  [](KernelContext& context) {
                    context.SetOutput(0, TensorArray::In(context).items().Get(IndexOf(context),
                                                                              Expected(context)));
                  }}),
    Stateful({.name = "TensorArrayGatherV3",
              .doc = "Some of an array's elements along a new first axis.",
              .inputs = {kHandle, {"indices", kIndexTypes}, kFlow},
              .attrs = {&kDTypeAttr, &kShapeOfElements},
              .infer = InferGather,
              .kernel = Gather}),
    Stateful({.name = "TensorArrayConcatV3",
              .doc = "An array's elements joined along their first axis, and their lengths there.",
              .inputs = {kHandle, kFlow},
              .outputs = {"value", "lengths"},
              .attrs = {&kDTypeAttr, &kShapeOfRows},
              .infer = InferConcat,
              .kernel = Concat}),
    Stateful({.name = "TensorArraySizeV3",
              .doc = "The number of an array's elements, as int32.",
              .inputs = {kHandle, kFlow},
              .infer = [](InferContext& context) { context.AddOutput(DType::kInt32, {}); },
              .kernel =
                  [](KernelContext& context) {
                    *context.AllocateOutput(0).mutable_data<int32_t>() =
                        static_cast<int32_t>(TensorArray::In(context).items().size());
                  }}),
};

}  // namespace
}  // namespace graphd::runtime
