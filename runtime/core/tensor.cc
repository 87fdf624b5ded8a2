#include "runtime/core/tensor.h"

#include <cstring>
#include <utility>

#include "runtime/core/constant_buffer.h"
#include "runtime/core/sole_owner.h"
#include "runtime/core/string_buffer.h"

namespace graphd {
namespace {

struct ResourceBuffer : Buffer {
  ResourceBuffer(std::shared_ptr<Resource> resource, const Account& account)
      : Buffer(0, account), resource(std::move(resource)) {}
  std::shared_ptr<Resource> resource;
};

int64_t CountElements(const Shape& shape) {
  const int64_t size = shape.num_elements();
  Require(size != kUnknownDim, kBadSize, "a tensor's shape {} has a negative or unknown dimension",
          shape);
  return size;
}

bool AreDense(const Shape& shape, const Dims& strides) {
  int64_t expected = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    if (shape[axis] != 1 && strides[axis] != expected) return false;
    expected *= shape[axis];
  }
  return true;
}

}  // namespace

Tensor::Tensor(DType dtype, Shape shape, int64_t size, std::shared_ptr<Buffer> buffer)
    : buffer_(std::move(buffer)), size_(size), dtype_(dtype), shape_(std::move(shape)) {}

Tensor Tensor::Allocate(DType dtype, Shape shape, const Account& account) {
  Require(dtype != DType::kResource, kTypeMismatch, "a resource has no elements");
  const int64_t size = CountElements(shape);
  return {dtype, std::move(shape), size, std::make_shared<Buffer>(size * SizeOf(dtype), account)};
}

Tensor Tensor::Zeros(DType dtype, Shape shape, const Account& account) {
  Tensor tensor = Allocate(dtype, std::move(shape), account);
  std::memset(tensor.mutable_data(), 0, tensor.bytes());
  return tensor;
}

Tensor Tensor::FromBytes(DType dtype, Shape shape, std::span<const std::byte> bytes,
                         const Account& account) {
  Require(dtype != DType::kString, kTypeMismatch, "strings are not plain bytes");
  const size_t expected = CountElements(shape) * SizeOf(dtype);
  Require(bytes.size() == expected, kBadSize, "a {} tensor of shape {} has {} bytes, got {}", dtype,
          shape, expected, bytes.size());
  Tensor tensor = Allocate(dtype, std::move(shape), account);
  if (dtype == DType::kBool) {  // Any byte but 0 and 1 would be undefined behaviour.
    std::ranges::transform(bytes, tensor.mutable_data<bool>(),
                           [](std::byte byte) { return byte != std::byte{0}; });
  } else {
    std::copy_n(bytes.data(), bytes.size(), tensor.mutable_data());
  }
  return tensor;
}

Tensor Tensor::FromStrings(Shape shape, std::span<const std::string_view> strings,
                           const Account& account) {
  CheckCount(shape, std::ssize(strings));
  size_t bytes = strings.size_bytes();
  for (const std::string_view string : strings) bytes += string.size();
  Tensor tensor(DType::kString, std::move(shape), std::ssize(strings),
                std::make_shared<StringBuffer>(bytes, account));
  auto* view = tensor.mutable_data<std::string_view>();
  char* characters = tensor.mutable_data<char>() + strings.size_bytes();
  for (const std::string_view string : strings) {
    *view++ = {characters, string.size()};
    characters = std::copy(string.begin(), string.end(), characters);
  }
  return tensor;
}

Tensor Tensor::FromBuffer(DType dtype, Shape shape, std::shared_ptr<Buffer> buffer) {
  const int64_t size = buffer->bytes() / static_cast<int64_t>(SizeOf(dtype));
  CheckCount(shape, size);
  return {dtype, std::move(shape), size, std::move(buffer)};
}

Tensor Tensor::FromResource(std::shared_ptr<Resource> resource, const Account& account) {
  return {DType::kResource, {}, 1, std::make_shared<ResourceBuffer>(std::move(resource), account)};
}

Dims Tensor::ToInts() const {
  Dims ints;
  Dispatch<int32_t, int64_t>(dtype_, [&]<class T>(T) {
    const std::span<const T> elements = values<T>();
    ints.assign(elements.begin(), elements.end());
  });
  return ints;
}

const std::shared_ptr<Resource>& Tensor::resource() const {
  CheckAccess(DType::kResource);
  return static_cast<const ResourceBuffer&>(*buffer_).resource;
}

Tensor Tensor::View(Shape shape, Dims strides, int64_t offset) const {
  Tensor view = *this;
  view.size_ = CountElements(shape);
  if (view.size_ > 0) view.offset_ += offset * static_cast<int64_t>(SizeOf(dtype_));
  if (view.size_ == 0 || AreDense(shape, strides)) strides.clear();
  view.shape_ = std::move(shape);
  view.strides_ = std::move(strides);
  return view;
}

Tensor Tensor::Reshaped(Shape shape) const {
  CheckAccess(dtype_);
  CheckCount(shape, size_);
  Tensor view = *this;
  view.shape_ = std::move(shape);
  return view;
}

Tensor Tensor::Over(std::shared_ptr<Buffer> buffer) const {
  Tensor view = *this;
  view.buffer_ = std::move(buffer);
  return view;
}

Tensor Tensor::Frozen() const {
  if (buffer_->frozen() || dtype_ >= DType::kString) return *this;
  return Over(std::make_shared<ConstantBuffer>(buffer_));
}

bool Tensor::exclusive() const {
  return IsSoleOwner(buffer_) && dense() && dtype_ < DType::kString && !buffer_->frozen();
}

bool Tensor::owns_strings() const {
  return dynamic_cast<const StringBuffer*>(buffer_.get()) != nullptr;
}

void Tensor::CheckCount(const Shape& shape, int64_t count) {
  const int64_t size = CountElements(shape);
  Require(size == count, kBadSize, "shape {} has {} elements, got {}", shape, size, count);
}

void Tensor::CheckAccess(DType dtype) const {
  Require(dtype == dtype_, kTypeMismatch, "expected a {} tensor, got {}", dtype, dtype_);
  Require(dense(), kInternal, "a strided tensor was read as a dense one");
}

bool IsSameView(const Tensor& a, const Tensor& b) {
  return a.buffer() == b.buffer() && a.offset() == b.offset() && a.dtype() == b.dtype() &&
         a.shape() == b.shape() && a.strides() == b.strides();
}

bool Identical(const Tensor& a, const Tensor& b) {
  if (a.dtype() != b.dtype() || a.shape() != b.shape()) return false;
  if (a.dtype() == DType::kString) {
    return std::ranges::equal(a.values<std::string_view>(), b.values<std::string_view>());
  }
  return IsSameView(a, b) || std::memcmp(a.data(), b.data(), a.bytes()) == 0;
}

}  // namespace graphd
