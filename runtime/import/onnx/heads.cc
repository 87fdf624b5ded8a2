#include "runtime/import/onnx/heads.h"

#include "runtime/import/onnx/idioms.h"

namespace graphd::runtime::onnx_import {

Value SplitHeads(Value x, int64_t heads) {
  Require(heads > 0, kBadFile, "a number of heads must be positive, got {}", heads);
  const Value count = x.builder().Int(heads);
  const Value size = Apply("Div", {DimOf(x, 2), count});
  return Transpose(WithDims(x, {DimOf(x, 0), DimOf(x, 1), count, size}), {0, 2, 1, 3});
}

Value MergeHeads(Value x) {
  return WithDims(Transpose(x, {0, 2, 1, 3}),
                  {DimOf(x, 0), DimOf(x, 2), DimOf(x, 1) * DimOf(x, 3)});
}

Value RepeatHeads(Value x, Value heads) {
  const Value present = DimOf(x, 1);
  if (KnownInts(heads - present) == std::vector<int64_t>{0}) return x;
  const Value copies = Apply("Div", {heads, present});
  const Value shape = Apply("Pack", {DimOf(x, 0), present, copies, DimOf(x, 2), DimOf(x, 3)});
  return WithDims(Apply("BroadcastTo", {ExpandDims(x, 2), shape}),
                  {DimOf(x, 0), heads, DimOf(x, 2), DimOf(x, 3)});
}

Value DefaultScale(Value x) { return Apply("Rsqrt", {CastLike(DimOf(x, -1), x)}); }

}  // namespace graphd::runtime::onnx_import
