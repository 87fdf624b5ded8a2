#include "runtime/import/onnx/idioms.h"

#include <numeric>

#include "runtime/import/onnx/shape_values.h"

namespace graphd::runtime::onnx_import {
namespace {

Value PickDims(Value value, Value axes) {
  Builder& builder = value.builder();
  return FoldStaticDims(builder.Op("GatherV2", {ShapeOf(value), axes, builder.Int(0)}));
}

}  // namespace

std::optional<std::vector<int64_t>> KnownInts(Value value) {
  if (value.constant() == nullptr) return std::nullopt;
  const Dims ints = value.constant()->ToInts();
  return std::vector<int64_t>(ints.begin(), ints.end());
}

bool IsKnownNonNegative(Value indices) {
  const std::optional<std::vector<int64_t>> known = KnownInts(indices);
  return known && std::ranges::all_of(*known, [](int64_t index) { return index >= 0; });
}

int RankOf(Value value) {
  Require(value.shape().has_rank(), kUnsupported,
          "the rank of an input must be known here; declare the shapes of the model's inputs");
  return value.shape().rank();
}

int64_t LengthOf(Value vector) {
  Require(vector.shape().is_known(), kUnsupported,
          "the number of axes or sizes that an input lists must be static");
  const int64_t length = vector.shape().num_elements();
  Require(length <= 2 * kMaxRank, kBadFile, "an input lists {} axes or sizes", length);
  return length;
}

Value ShapeOf(Value value) {
  return value.builder().Op("Shape", {value}, {{"out_type", DType::kInt64}});
}

Value DimOf(Value value, int64_t axis) {
  const bool needs_rank = axis < 0 || value.shape().has_rank();
  return PickDims(value,
                  value.builder().Int(needs_rank ? NormalizeAxis(axis, RankOf(value)) : axis));
}

Value DimsOf(Value value, const std::vector<int64_t>& axes) {
  return PickDims(value, value.builder().Ints(axes));
}

Value AsScalar(Value value) {
  if (value.shape() == Shape()) return value;
  return value.builder().Op("Reshape", {value, value.builder().Ints({})});
}

Value Squeeze(Value value, std::vector<int64_t> axes) {
  return value.builder().Op("Squeeze", {value}, {{"squeeze_dims", std::move(axes)}});
}

Value ExpandDims(Value value, int64_t axis) {
  return value.builder().Op("ExpandDims", {value, value.builder().Int(axis)});
}

Value Transpose(Value value, const std::vector<int64_t>& permutation) {
  if (value.shape().has_rank() && permutation == Iota(0, value.shape().rank())) return value;
  return value.builder().Op("Transpose", {value, value.builder().Ints(permutation)});
}

Value SwapWithLastAxis(Value value, int64_t axis) {
  if (axis == -1) return value;
  const int rank = RankOf(value);
  const int position = NormalizeAxis(axis, rank);
  std::vector<int64_t> permutation = Iota(0, rank);
  std::swap(permutation[position], permutation.back());
  return Transpose(value, permutation);
}

Value MergeAxes(Value value, const std::vector<int64_t>& ends) {
  Builder& builder = value.builder();
  std::vector<Value> dims;
  int64_t begin = 0;
  for (const int64_t end : ends) {
    dims.push_back(builder.Op("Prod", {DimsOf(value, Iota(begin, end)), builder.Int(0)}));
    begin = end;
  }
  return builder.Op("Reshape", {value, builder.Op("Pack", dims)});
}

Value Select(Value condition, Value then, Value otherwise) {
  if (condition.constant() != nullptr && condition.shape() == Shape() && then.shape() == Shape() &&
      otherwise.shape() == Shape()) {
    return condition.constant()->scalar<bool>() ? then : otherwise;
  }
  return condition.builder().Op("SelectV2", {condition, then, otherwise});
}

Value WrapNegative(Value indices, Value extent) {
  if (IsKnownNonNegative(indices)) return indices;
  Builder& builder = indices.builder();
  indices = builder.Cast(indices, DType::kInt64);
  return Select(builder.Op("Less", {indices, builder.Int(0)}), indices + extent, indices);
}

Value PerAxis(Value tensor, int64_t fill) {
  Builder& builder = tensor.builder();
  if (tensor.shape().has_rank()) return builder.Ints(std::vector(tensor.shape().rank(), fill));
  return builder.Op("Fill", {ShapeOf(ShapeOf(tensor)), builder.Int(fill)});
}

Value Overwrite(Value vector, Value positions, Value values) {
  Builder& builder = vector.builder();
  const Value tuples = ExpandDims(WrapNegative(positions, DimOf(vector, 0)), 1);
  return builder.Op("TensorScatterUpdate", {vector, tuples, builder.Cast(values, vector.dtype())});
}

Value Positions(Value count) {
  Builder& builder = count.builder();
  return builder.Op("Range", {builder.Int(0), count, builder.Int(1)});
}

std::vector<int64_t> Iota(int64_t begin, int64_t end) {
  std::vector<int64_t> numbers(std::max<int64_t>(end - begin, 0));
  std::iota(numbers.begin(), numbers.end(), begin);
  return numbers;
}

}  // namespace graphd::runtime::onnx_import
