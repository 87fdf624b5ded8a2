#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "runtime/core/error.h"

namespace graphd {

using Dims = absl::InlinedVector<int64_t, 5>;

inline constexpr int64_t kUnknownDim = -1;
inline constexpr int kMaxRank = 32;
// Far past any memory, yet small enough that offsets in bytes cannot overflow.
inline constexpr int64_t kMaxElements = int64_t{1} << 56;

// The dimensions of a tensor. While a graph is built, some of them or the rank may be unknown;
// one class serves both times so that an op's shape rule is written once.
class Shape {
 public:
  Shape() = default;  // A scalar.
  Shape(std::initializer_list<int64_t> dims) : dims_(dims) {}
  explicit Shape(Dims dims) : dims_(std::move(dims)) {}
  explicit Shape(std::span<const int64_t> dims) : dims_(dims.begin(), dims.end()) {}

  static Shape UnknownRank();
  static Shape OfRank(int64_t rank);  // Every dimension unknown.

  bool has_rank() const { return has_rank_; }
  bool is_known() const;
  int rank() const { return static_cast<int>(dims_.size()); }  // 0 when there is none.
  const Dims& dims() const { return dims_; }
  int64_t operator[](int axis) const { return dims_[axis]; }
  int64_t& operator[](int axis) { return dims_[axis]; }
  auto begin() const { return dims_.begin(); }
  auto end() const { return dims_.end(); }
  void push_back(int64_t dim) { dims_.push_back(dim); }

  // kUnknownDim unless the shape is known. Fails as Validate does.
  int64_t num_elements() const;
  // Fails if the rank or the size is past its limit, or a dimension is below kUnknownDim.
  void Validate() const { num_elements(); }
  // Whether every tensor of shape `other` has this shape too.
  bool Admits(const Shape& other) const;

  bool operator==(const Shape&) const = default;

 private:
  Dims dims_;
  bool has_rank_ = true;
};

// "[2,?,3]", or "[...]" for an unknown rank.
std::string ToString(const Shape& shape);

// What both say together; nothing if they contradict each other.
std::optional<Shape> Merge(const Shape& a, const Shape& b);
// The most exact shape that admits both.
Shape Generalize(const Shape& a, const Shape& b);
// NumPy's broadcasting. Fails if the shapes do not fit.
Shape Broadcast(const Shape& a, const Shape& b);

// Maps an axis in [-rank, rank) to [0, rank), and fails on any other.
int NormalizeAxis(int64_t axis, int rank);
// Row-major strides, in elements.
Dims DenseStrides(const Shape& shape);

}  // namespace graphd

template <>
struct fmt::formatter<graphd::Shape> : graphd::ToStringFormatter {};
