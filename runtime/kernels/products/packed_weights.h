#pragma once

#include <functional>
#include <optional>

#include "runtime/core/constant_buffer.h"
#include "runtime/kernels/products/gemm.h"

// Weights in the order that a loop wants. A view of a whole constant is rearranged once, and the
// constant keeps the result in place of its elements; anything else is rearranged for as long as
// the object lives.
namespace graphd::kernels {

class DerivedForm {
 public:
  using Fill = absl::FunctionRef<void(const Tensor& dense, Buffer& form)>;
  // Gets the view's elements back from the form, so that the constant need not hold them too.
  using Undo = std::function<void(const Buffer& form, Tensor& dense)>;

  // `recipe` tells this form from the others of the same view.
  DerivedForm(const Tensor& view, Dims recipe, int64_t bytes, Fill fill, const Workspace& workspace,
              Undo undo = nullptr);
  // The view's elements in row-major order.
  DerivedForm(const Tensor& view, const Workspace& workspace);

  // Whether the view's forms outlive their objects.
  static bool IsKept(const Tensor& view) {
    return ConstantBuffer::Holds(view) && view.bytes() == view.buffer()->bytes();
  }

  template <class T>
  const T* as() const {
    return form_->as<T>();
  }

 private:
  std::optional<Buffer> owned_;
  const Buffer* form_;
};

// Right-hand operands of GEMM, for float and double.
template <class T>
class PackedMatrices {
 public:
  // In row-major order `view`, which is not empty, holds matrices of depth x columns.
  PackedMatrices(const Tensor& view, int64_t depth, int64_t columns, const Workspace& workspace);

  int64_t depth() const { return depth_; }
  int64_t columns() const { return columns_; }

  // Matrix `index` as Gemm::PackB lays it out.
  const T* Panels(int64_t index) const { return form_.as<T>() + index * packed_size_; }

  // A region of c = a b, on this thread, where b is matrix `index`. See Gemm::Run.
  void Multiply(Matrix<const T> a, int64_t index, Matrix<T> c, const Region& region,
                const Workspace& workspace) const;
  // An estimate for one row of c.
  double RowNanoseconds() const { return sizeof(T) * (depth_ / 300.0 + 0.02) * columns_ + 1; }

 private:
  void Pack(const Tensor& dense, T* packed, const Workspace& workspace) const;

  const int64_t depth_;
  const int64_t columns_;
  const int64_t packed_size_;  // Of one matrix, in elements.
  const DerivedForm form_;
};

// For Product::packed_b: the packed form of `b`, which is a single matrix, if it is a constant that
// gains from having one. Otherwise null.
template <class T>
const T* PackedConstant(const Tensor& b, const Workspace& workspace);

}  // namespace graphd::kernels
