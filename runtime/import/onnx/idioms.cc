#include "runtime/import/onnx/idioms.h"

namespace graphd::runtime::onnx_import {

int64_t LengthOf(Value vector) {
  Require(vector.shape().is_known(), kUnsupported,
          "the number of axes or sizes that an input lists must be static");
  const int64_t length = vector.shape().num_elements();
  Require(length <= 2 * kMaxRank, kBadFile, "an input lists {} axes or sizes", length);
  return length;
}

Value WrapNegative(Value indices, Value extent) {
  if (IsKnownNonNegative(indices)) return indices;
  Builder& builder = indices.builder();
  indices = builder.Cast(indices, DType::kInt64);
  return Select(builder.Op("Less", {indices, builder.Int(0)}), indices + extent, indices);
}

Value WrapNegativeTuples(Value data, Value tuples) {
  Builder& builder = data.builder();
  const Value length = ExpandDims(DimOf(tuples, -1), 0);
  return WrapNegative(tuples, builder.Op("Slice", {ShapeOf(data), builder.Ints({0}), length}));
}

Value Overwrite(Value vector, Value positions, Value values) {
  Builder& builder = vector.builder();
  const Value tuples = ExpandDims(WrapNegative(positions, DimOf(vector, 0)), 1);
  return builder.Op("TensorScatterUpdate", {vector, tuples, builder.Cast(values, vector.dtype())});
}

Value PadAxisTo(Value data, int64_t axis, Value size, Value fill) {
  const Value missing = size - DimOf(data, axis);
  if (KnownInts(missing) == std::vector<int64_t>{0}) return data;
  const Value none = PerAxis(data, 0);
  const Value after = Overwrite(none, data.builder().Ints({axis}), ExpandDims(missing, 0));
  return Apply("PadV2", {data, Apply("Pack", {none, after}, {{"axis", int64_t{1}}}), fill});
}

}  // namespace graphd::runtime::onnx_import
