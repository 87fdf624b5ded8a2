#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "runtime/core/tensor.h"
#include "tensorflow/saved.pb.h"

namespace graphd::runtime::checkpoint {

// A box within a tensor, such as one part of a partitioned variable.
struct Slice {
  Shape whole;
  Dims start;
  Shape shape;

  static Slice AllOf(const Shape& whole) { return {whole, Dims(whole.rank(), 0), whole}; }
  // Nothing unless it lies within `whole`.
  static std::optional<Slice> Within(const Shape& whole, const tensorflow::TensorSliceProto& box);

  // Nothing if they have no element in common.
  std::optional<Slice> Intersect(const Slice& other) const;
  // The view of `part` in a tensor that holds this slice.
  Tensor ViewOf(const Slice& part, Tensor tensor) const;

  bool operator==(const Slice&) const = default;
};

// A slice as ops spell it: "4 6 0,2:-" is the first two rows of a [4,6] tensor.
struct SliceSpec {
  // Fails with kBadValue.
  explicit SliceSpec(std::string_view text);

  Slice slice;
  tensorflow::TensorSliceProto box;  // It tells "-" from a range that happens to span the axis.
};

// The key of a slice's own entry in the index.
std::string SliceKey(std::string_view name, const tensorflow::TensorSliceProto& box);

}  // namespace graphd::runtime::checkpoint
