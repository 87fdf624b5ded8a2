// Ops that mark positions of a tensor, or find those that are marked.

#include <cstring>

#include "runtime/graph/builder.h"
#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/copy_bytes.h"
#include "runtime/kernels/movement/find_true.h"
#include "runtime/ops/array_rules.h"

namespace graphd::runtime {
namespace {

const Attr<int64_t> kAxis{"axis", -1};

void InferOneHot(InferContext& context) {
  for (int input = 1; input <= 3; ++input) context.ShapeOfRank(input, 0);
  const int64_t axis = context.attr(kAxis);
  Require(axis >= -1, kBadAttribute, "attribute 'axis' must be -1 or more, got {}", axis);
  const std::optional<int64_t> depth = context.integer(1);
  Require(depth.value_or(0) >= 0, kBadSize, "'depth' cannot be negative, got {}",
          depth.value_or(0));
  context.AddOutput(context.dtype(2),
                    WithAxis(context.shape(0), axis, depth.value_or(kUnknownDim)));
}

void RunOneHot(KernelContext& context) {
  const Tensor& indices = context.input(0);
  const Tensor& on = context.input(2);
  Tensor& output = context.AllocateOutput(0);
  kernels::Fill(context.input(3), output, context.workspace());
  const int axis = NormalizeAxis(context.attr(kAxis), output.rank());
  const int64_t depth = output.dim(axis);
  const int64_t inner = output.strides()[axis];
  Dispatch<int32_t, int64_t, int8_t, uint8_t>(indices.dtype(), [&]<class T>(T) {
    context.workspace().ForEachRange(indices.size(), 3, 1, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const int64_t index = indices.data<T>()[i];
        if (index < 0 || index >= depth) continue;
        const int64_t position = (i / inner * depth + index) * inner + i % inner;
        kernels::CopyBytes(on.data(), output.mutable_data() + position * on.bytes(), on.bytes());
      }
    });
  });
}

void InferBandPart(InferContext& context) {
  context.RequireRankAtLeast(0, 2);
  const Shape& shape = context.shape(0);
  for (int input = 1; input <= 2; ++input) {
    context.ShapeOfRank(input, 0);
    const int64_t diagonals = context.integer(input).value_or(0);
    const int64_t dim = shape.has_rank() ? shape[shape.rank() - 3 + input] : kUnknownDim;
    Require(dim == kUnknownDim || diagonals <= dim, kBadValue,
            "'{}' must be at most {} for shape {}, got {}", input == 1 ? "num_lower" : "num_upper",
            dim, shape, diagonals);
  }
  LikeFirstInput(context);
}

void RunBandPart(KernelContext& context) {
  const Tensor& input = context.input(0);
  const int64_t lower = context.input(1).ToInts()[0];
  const int64_t upper = context.input(2).ToInts()[0];
  const int64_t rows = input.dim(input.rank() - 2);
  const int64_t columns = input.dim(input.rank() - 1);
  const auto element = static_cast<int64_t>(SizeOf(input.dtype()));
  const int64_t row_bytes = columns * element;
  std::byte* output = context.AllocateOutput(0).mutable_data();
  const auto mask_rows = [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t row = i % rows;
      const int64_t first = lower < 0 ? 0 : std::clamp<int64_t>(row - lower, 0, columns) * element;
      const int64_t last = upper < 0 ? row_bytes : std::min(row + upper + 1, columns) * element;
      const std::byte* from = input.data() + i * row_bytes;
      std::byte* to = output + i * row_bytes;
      std::memset(to, 0, first);
      if (from != to) kernels::CopyBytes(from + first, to + first, last - first);
      std::memset(to + last, 0, row_bytes - last);
    }
  };
  context.workspace().ForEachRange(input.size() / columns, 5 + kernels::CopyNanoseconds(row_bytes),
                                   1, mask_rows);
}

void InferFindTrue(InferContext& context) {
  const Shape& shape = context.shape(0);
  context.AddOutput(DType::kInt64, {kUnknownDim, shape.has_rank() ? shape.rank() : kUnknownDim});
}

void RunFindTrue(KernelContext& context) {
  context.SetOutput(0, kernels::FindTrue(context.input(0), context.workspace()));
}

std::vector<Value> ExpandWhere(Expansion& expansion) {
  Builder& builder = expansion.builder();
  return {builder.Op("_FindTrue", {builder.Cast(expansion.input(0), DType::kBool)})};
}

const RegisterOps kOps{
    {.name = "OneHot",
     .doc = "Adds an axis of size `depth` that has `on_value` at each index, else `off_value`.",
     .inputs = {{"indices", kIndexTypes | TypeSet{DType::kInt8, DType::kUInt8}},
                {"depth", kIndexTypes},
                {"on_value", kValues, kT},
                {"off_value", kValues, kT}},
     .attrs = {&kAxis},
     .infer = InferOneHot,
     .kernel = RunOneHot},
    {.name = "MatrixBandPart",
     .doc = "Zeroes all but so many diagonals below and above the main one; negative keeps all.",
     .inputs = {{"input", kValues, kOverwrite},
                {"num_lower", kIndexTypes, kT},
                {"num_upper", kIndexTypes, kT}},
     .infer = InferBandPart,
     .kernel = RunBandPart},
    {.name = "Where",
     .doc = "The coordinates of the elements that are true or not zero, a row for each.",
     .inputs = {{"condition", kNumbers | kBools}},
     .outputs = {"index"},
     .expand = ExpandWhere},
    {.name = "_FindTrue",
     .doc = "Where, for bools.",
     .inputs = {{"condition", kBools}},
     .infer = InferFindTrue,
     .kernel = RunFindTrue},
};

}  // namespace
}  // namespace graphd::runtime
