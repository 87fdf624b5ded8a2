#pragma once

#include "runtime/ops/array_rules.h"
#include "runtime/ops/tensor_list.h"

// What the records of ops on lists have in common.
namespace graphd::runtime {

inline const Attr<DType> kElementType{"element_dtype"};
inline const Attr<int64_t> kListAxis{"axis", 0};
inline const Attr<bool> kNewAxis{"new_axis", false};

inline constexpr Arg kListInput{"list", kResources};
inline constexpr Arg kListIndex{"index", kIndexTypes};
inline constexpr Arg kElementShape{"element_shape", kIndexTypes};

inline void InferList(InferContext& context) { context.AddOutput(DType::kResource, {}); }

// For an op whose second input is a scalar.
inline void InferListAtIndex(InferContext& context) {
  context.ShapeOfRank(1, 0);
  InferList(context);
}
inline int64_t IndexOf(const KernelContext& context) { return context.input(1).ToInts()[0]; }

inline TensorType ElementsOf(DType dtype, const Tensor* spelled_shape) {
  if (dtype == DType::kResource) return {dtype};
  return {dtype, spelled_shape ? SpelledElementShape(*spelled_shape) : Shape::UnknownRank()};
}

// What an op's attribute and its input `shape` say of the elements.
inline TensorType StatedElements(InferContext& context, int shape) {
  return ElementsOf(context.attr(kElementType), context.value(shape));
}
inline TensorType StatedElements(const KernelContext& context, int shape) {
  return ElementsOf(context.attr(kElementType), &context.input(shape));
}

// The dimension that elements are joined along is open.
inline Shape JoinedShape(Shape element, int64_t axis) {
  if (element.has_rank()) element[NormalizeAxis(axis, element.rank())] = kUnknownDim;
  return element;
}

// The first dimension of each element, as int64.
inline Tensor LengthsOf(const TensorList& list, const TensorType& expected,
                        const Account& account) {
  std::vector<int64_t> lengths;
  for (const int64_t i : list.AllIndices()) lengths.push_back(list.Get(i, expected).dim(0));
  return Tensor::Of({list.size()}, lengths, account);
}

}  // namespace graphd::runtime
