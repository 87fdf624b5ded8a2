#pragma once

#include <vector>

#include "runtime/graph/kernel_context.h"

namespace graphd::runtime {

// Tensors of one type, which an edge of type kResource carries. Like a tensor it is a value: an op
// changes it in place only if nothing else can see it, so a loop's appends copy nothing.
class TensorList : public Resource {
 public:
  TensorList(DType dtype, Shape element_shape, Account account)
      : dtype_(dtype), element_shape_(std::move(element_shape)), account_(std::move(account)) {}
  TensorList(const TensorList&) = delete;
  TensorList& operator=(const TensorList&) = delete;
  ~TensorList() override;

  // Fails unless the resource in `tensor` is a list.
  static const TensorList& In(const Tensor& tensor);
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
  void Erase(int64_t index);
  void Resize(int64_t size);

 private:
  void CheckIndex(int64_t index) const;

  const DType dtype_;
  const Shape element_shape_;
  const Account account_;
  std::vector<Tensor> items_;
};

}  // namespace graphd::runtime
