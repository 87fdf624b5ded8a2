// The arithmetic that gradients do on lists and optionals.

#include "runtime/ops/variants.h"

#include "runtime/kernels/elementwise/accumulate.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/ops/optional.h"
#include "runtime/ops/tensor_list.h"

namespace graphd::runtime {
namespace {

const Optional* AsOptional(const Tensor& tensor) {
  return dynamic_cast<const Optional*>(tensor.resource().get());
}

// A list of the same kind and length, whose elements `make(index)` gives.
Tensor ListLike(const TensorList& list, const kernels::Workspace& workspace,
                absl::FunctionRef<Tensor(int64_t)> make) {
  const auto made =
      std::make_shared<TensorList>(list.dtype(), list.element_shape(), workspace.account());
  made->Resize(list.size());
  for (int64_t i = 0; i < list.size(); ++i) {
    workspace.CheckCancelled();
    made->Set(i, make(i));
  }
  return Tensor::FromResource(made, workspace.account());
}

Tensor ZerosLike(const Tensor& tensor, const kernels::Workspace& workspace) {
  if (!tensor) return {};
  if (tensor.dtype() != DType::kResource) return BroadcastZeros(tensor.dtype(), tensor.shape());
  if (const Optional* optional = AsOptional(tensor)) {
    return Optional::Of(ZerosLike(optional->value(), workspace), workspace.account());
  }
  const TensorList& list = TensorList::In(tensor);
  return ListLike(list, workspace, [&](int64_t i) { return ZerosLike(list.at(i), workspace); });
}

void AddAll(KernelContext& context) {
  Tensor sum = context.input(0);
  for (const Tensor& term : context.inputs().subspan(1))
    sum = AddVariants(sum, term, context.workspace());
  context.SetOutput(0, std::move(sum));
}

const RegisterOps kOps{
    {.name = "_VariantZerosLike",
     .doc = "A list or an optional like the input, with zeros for its tensors.",
     .inputs = {{"x", kResources}},
     .infer = LikeFirstInput,
     .kernel =
         [](KernelContext& context) {
           context.SetOutput(0, ZerosLike(context.input(0), context.workspace()));
         }},
    {.name = "_VariantAddN",
     .doc = "The sum of lists or of optionals.",
     .inputs = {{"first", kResources}, {"others", kResources, kList}},
     .infer = LikeFirstInput,
     .kernel = AddAll},
};

}  // namespace

Tensor AddVariants(const Tensor& a, const Tensor& b, const kernels::Workspace& workspace) {
  if (!a || !b) return a ? a : b;
  TensorType{a.dtype(), a.shape()}.Check(b, "a term of", "the sum");
  if (a.dtype() != DType::kResource) {
    Require(kNumbers.contains(a.dtype()), kTypeMismatch, "cannot add tensors of type {}",
            a.dtype());
    Tensor sum = kernels::Clone(a, workspace);
    kernels::Accumulator(kernels::BinaryFn::kAdd, a.dtype())
        .Apply(sum, kernels::Dense(b, workspace), workspace);
    return sum;
  }
  if (const Optional* optional = AsOptional(a)) {
    const Tensor& other = ResourceIn<Optional>(b, "an optional").value();
    return Optional::Of(AddVariants(optional->value(), other, workspace), workspace.account());
  }
  const TensorList& left = TensorList::In(a);
  const TensorList& right = TensorList::In(b);
  Require(left.size() == right.size(), kShapeMismatch, "cannot add lists of {} and {} elements",
          left.size(), right.size());
  return ListLike(left, workspace,
                  [&](int64_t i) { return AddVariants(left.at(i), right.at(i), workspace); });
}

}  // namespace graphd::runtime
