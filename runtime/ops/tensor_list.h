#pragma once

#include <vector>

#include "runtime/graph/kernel_context.h"
#include "runtime/ops/holder.h"

namespace graphd::runtime {

// Tensors of one type, which an edge of type kResource carries. Like a tensor it is a value: an op
// changes it in place only if nothing else can see it, so a loop's appends copy nothing.
class TensorList : public Holder {
 public:
  TensorList(DType dtype, Shape element_shape, Account account)
      : dtype_(dtype), element_shape_(std::move(element_shape)), account_(std::move(account)) {}
  TensorList(const TensorList&) = delete;
  TensorList& operator=(const TensorList&) = delete;
  ~TensorList() override;

  static const TensorList& In(const Tensor& tensor) {
    return ResourceIn<TensorList>(tensor, "a list");
  }
  // Make output 0 of the running node a list that it may change: a new one, or that of input 0.
  static TensorList& NewOutput(KernelContext& context, DType dtype, Shape element_shape);
  static TensorList& OutputFromInput(KernelContext& context);

  DType dtype() const { return dtype_; }
  const Shape& element_shape() const { return element_shape_; }
  int64_t size() const { return std::ssize(items_); }

  // These check their arguments. A position that Resize added holds no tensor until it is Set.
  const Tensor& at(int64_t index) const;
  void Set(int64_t index, Tensor item);
  void Insert(int64_t index, Tensor item);
  Tensor Erase(int64_t index);
  void Resize(int64_t size);

  // Reads elements that must be of the type `expected`. A position without a tensor gives zeros.
  Tensor Get(int64_t index, const TensorType& expected) const;
  // The elements at `indices`, along a new axis or along one of their own.
  Tensor Stack(const Dims& indices, const TensorType& expected, int64_t axis,
               const kernels::Workspace& workspace) const;
  Tensor Concat(const TensorType& expected, int64_t axis,
                const kernels::Workspace& workspace) const;
  Dims AllIndices() const;

 private:
  void CheckIndex(int64_t index) const;
  Shape AgreedShape(const TensorType& expected) const;
  // The shape of zeros for a position without a tensor.
  Shape FillerShape(Shape agreed) const;

  const DType dtype_;
  const Shape element_shape_;
  const Account account_;
  std::vector<Tensor> items_;
};

// Views of the parts of `whole` along an axis.
std::vector<Tensor> CutIntoParts(const Tensor& whole, int axis, const Dims& sizes);

// An `element_shape` input has -1 for an open dimension, or is a scalar for an open rank.
Shape SpelledElementShape(const Tensor& spelling);

// Takes no memory.
Tensor BroadcastZeros(DType dtype, const Shape& shape);

}  // namespace graphd::runtime
