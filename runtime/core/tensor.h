#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "runtime/core/buffer.h"
#include "runtime/core/dtype.h"
#include "runtime/core/shape.h"

namespace graphd {

// A device's position among those of the daemon.
using DeviceId = int16_t;

// An object that an edge of type kResource refers to.
class Resource {
 public:
  virtual ~Resource() = default;
};

// A view of a buffer: an element type, a shape, an offset and strides. Copies are cheap and share
// the elements, so only the maker of a tensor writes to it, or one who finds it exclusive().
//
// The elements of a string tensor are views, which kernels move like any other 16 bytes.
// FromStrings makes a tensor that holds the characters too.
class Tensor {
 public:
  Tensor() = default;  // No tensor at all.

  // The elements are uninitialised. Fails on a bad shape, or with kOutOfMemory.
  static Tensor Allocate(DType dtype, Shape shape, const Account& account = UnlimitedAccount());
  static Tensor Zeros(DType dtype, Shape shape, const Account& account = UnlimitedAccount());
  static Tensor FromBytes(DType dtype, Shape shape, std::span<const std::byte> bytes,
                          const Account& account = UnlimitedAccount());
  static Tensor FromStrings(Shape shape, std::span<const std::string_view> strings,
                            const Account& account = UnlimitedAccount());
  // A dense tensor over all of `buffer`.
  static Tensor FromBuffer(DType dtype, Shape shape, std::shared_ptr<Buffer> buffer);
  static Tensor FromResource(std::shared_ptr<Resource> resource, const Account& account);

  template <class T>
  static Tensor Of(Shape shape, const std::vector<T>& values,
                   const Account& account = UnlimitedAccount()) {
    if constexpr (DTypeOf<T>() == DType::kString) {
      return FromStrings(std::move(shape), values, account);
    } else {
      CheckCount(shape, std::ssize(values));
      Tensor tensor = Allocate(DTypeOf<T>(), std::move(shape), account);
      std::copy(values.begin(), values.end(), tensor.mutable_data<T>());
      return tensor;
    }
  }
  template <class T>
  static Tensor Scalar(T value, const Account& account = UnlimitedAccount()) {
    return Of<T>({}, {value}, account);
  }

  explicit operator bool() const { return buffer_ != nullptr; }
  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  int rank() const { return shape_.rank(); }
  int64_t dim(int axis) const { return shape_[axis]; }
  int64_t size() const { return size_; }
  int64_t bytes() const { return size_ * static_cast<int64_t>(SizeOf(dtype_)); }
  DeviceId device() const { return device_; }
  void set_device(DeviceId device) { device_ = device; }

  // Whether the elements lie in row-major order without gaps.
  bool dense() const { return strides_.empty(); }
  // In elements. A stride may be negative (a reversal) or zero (a broadcast).
  Dims strides() const { return dense() ? DenseStrides(shape_) : strides_; }

  // Of the first element in the buffer, in bytes.
  int64_t offset() const { return offset_; }

  // The first element. These do not check the type.
  template <class T = std::byte>
  const T* data() const {
    return reinterpret_cast<const T*>(First());
  }
  template <class T = std::byte>
  T* mutable_data() {
    return reinterpret_cast<T*>(First());
  }

  // These fail unless the tensor is dense and of type T; scalar() also needs a single element.
  template <class T>
  std::span<const T> values() const {
    CheckAccess(DTypeOf<T>());
    return {data<T>(), static_cast<size_t>(size_)};
  }
  template <class T>
  T scalar() const {
    Require(size_ == 1, kShapeMismatch, "expected one element, got shape {}", shape_);
    return values<T>()[0];
  }
  // The elements of a dense int32 or int64 tensor, such as a shape or a list of axes.
  Dims ToInts() const;
  const std::shared_ptr<Resource>& resource() const;

  // The same buffer, seen from `offset` elements further on. The caller keeps it within bounds.
  Tensor View(Shape shape, Dims strides, int64_t offset = 0) const;
  // The same elements in another shape. The tensor must be dense.
  Tensor Reshaped(Shape shape) const;
  // The same view of another buffer of the same size.
  Tensor Over(std::shared_ptr<Buffer> buffer) const;
  // The same elements as a constant; see ConstantBuffer. Strings and resources stay as they are.
  Tensor Frozen() const;

  // Whether nothing else can see the elements, so that they may be overwritten.
  bool exclusive() const;
  // Whether the characters of a string tensor lie in its own buffer.
  bool owns_strings() const;
  const std::shared_ptr<Buffer>& buffer() const { return buffer_; }

 private:
  Tensor(DType dtype, Shape shape, int64_t size, std::shared_ptr<Buffer> buffer);
  static void CheckCount(const Shape& shape, int64_t count);
  void CheckAccess(DType dtype) const;
  std::byte* First() const { return buffer_ ? buffer_->data() + offset_ : nullptr; }

  std::shared_ptr<Buffer> buffer_;
  int64_t offset_ = 0;
  int64_t size_ = 0;
  DType dtype_ = DType::kFloat32;
  DeviceId device_ = 0;
  Shape shape_;
  Dims strides_;  // Empty when dense.
};

// Whether two tensors see the same memory in the same way. It reads no element.
bool IsSameView(const Tensor& a, const Tensor& b);
// Whether two dense tensors have the same type, shape and bits.
bool Identical(const Tensor& a, const Tensor& b);

}  // namespace graphd
