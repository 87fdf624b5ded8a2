#include "runtime/core/shape.h"

#include <algorithm>

namespace graphd {
namespace {

void CheckRank(int64_t rank) {
  Require(rank >= 0 && rank <= kMaxRank, kBadSize, "rank {} is past the limit of {}", rank,
          kMaxRank);
}

}  // namespace

Shape Shape::UnknownRank() {
  Shape shape;
  shape.has_rank_ = false;
  return shape;
}

Shape Shape::OfRank(int64_t rank) {
  CheckRank(rank);
  return Shape(Dims(rank, kUnknownDim));
}

bool Shape::is_known() const {
  return has_rank_ && std::ranges::find(dims_, kUnknownDim) == dims_.end();
}

int64_t Shape::num_elements() const {
  CheckRank(std::ssize(dims_));
  // Zeros are left out of the product, since the strides of an empty tensor must fit as well.
  int64_t product = 1;
  bool known = has_rank_;
  bool empty = false;
  for (const int64_t dim : dims_) {
    if (dim > 0) {
      Require(!__builtin_mul_overflow(product, dim, &product) && product <= kMaxElements, kBadSize,
              "the size of shape {} overflows", *this);
    } else if (dim == 0) {
      empty = true;
    } else {
      Require(dim == kUnknownDim, kBadSize, "shape {} has a negative dimension", *this);
      known = false;
    }
  }
  if (!known) return kUnknownDim;
  return empty ? 0 : product;
}

bool Shape::Admits(const Shape& other) const {
  if (!has_rank_) return true;
  return other.has_rank_ && std::ranges::equal(dims_, other.dims_, [](int64_t own, int64_t dim) {
           return own == kUnknownDim || own == dim;
         });
}

std::string ToString(const Shape& shape) {
  if (!shape.has_rank()) return "[...]";
  std::string text = "[";
  for (const int64_t dim : shape) {
    if (text.size() > 1) text += ',';
    text += dim == kUnknownDim ? "?" : std::to_string(dim);
  }
  return text + ']';
}

std::optional<Shape> Merge(const Shape& a, const Shape& b) {
  if (!a.has_rank()) return b;
  if (!b.has_rank()) return a;
  if (a.rank() != b.rank()) return std::nullopt;
  Shape merged = a;
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a[axis] == kUnknownDim) {
      merged[axis] = b[axis];
    } else if (b[axis] != kUnknownDim && b[axis] != a[axis]) {
      return std::nullopt;
    }
  }
  return merged;
}

Shape Generalize(const Shape& a, const Shape& b) {
  if (!a.has_rank() || !b.has_rank() || a.rank() != b.rank()) return Shape::UnknownRank();
  Shape general = a;
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a[axis] != b[axis]) general[axis] = kUnknownDim;
  }
  return general;
}

Shape Broadcast(const Shape& a, const Shape& b) {
  if (!a.has_rank() || !b.has_rank()) return Shape::UnknownRank();
  const Shape& shorter = a.rank() < b.rank() ? a : b;
  Shape result = a.rank() < b.rank() ? b : a;
  for (int axis = 0; axis < shorter.rank(); ++axis) {
    const int64_t other = shorter[axis];
    int64_t& dim = result[result.rank() - shorter.rank() + axis];
    if (other == 1 || other == dim) continue;
    if (dim == 1 || dim == kUnknownDim) {
      dim = other;
    } else {
      Require(other == kUnknownDim, kShapeMismatch, "shapes {} and {} do not broadcast", a, b);
    }
  }
  return result;
}

int NormalizeAxis(int64_t axis, int rank) {
  Require(axis >= -rank && axis < rank, kIndexOutOfRange, "axis {} is out of range for rank {}",
          axis, rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Dims DenseStrides(const Shape& shape) {
  Dims strides(shape.rank());
  int64_t stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= std::max<int64_t>(shape[axis], 1);
  }
  return strides;
}

}  // namespace graphd
