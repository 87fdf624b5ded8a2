// Ops that deal the slices of a tensor out to several, and merge them again.

#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/copy_bytes.h"
#include "runtime/kernels/movement/scatter.h"
#include "runtime/kernels/pacer.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/indexing.h"

namespace graphd::runtime {
namespace {

const Attr<int64_t> kNumPartitions{"num_partitions"};

// One more than the largest index.
int64_t RowsNamedBy(const Tensor& indices) {
  int64_t largest = -1;
  Dispatch<int32_t, int64_t>(indices.dtype(), [&]<class T>(T) {
    for (const T index : indices.values<T>()) largest = std::max<int64_t>(largest, index);
  });
  Require(largest < kMaxElements, kBadSize, "index {} is too large", largest);
  return largest + 1;
}

void InferStitch(InferContext& context) {
  const int count = context.num_inputs() / 2;
  Require(count > 0 && context.num_inputs() % 2 == 0, kBadRequest,
          "expected as many tensors of data as of indices, got {} in all", context.num_inputs());
  const DType dtype = context.dtype(count);
  Shape slice = Shape::UnknownRank();
  int64_t rows = 0;
  for (int i = 0; i < count; ++i) {
    Require(kIndexTypes.contains(context.dtype(i)) && context.dtype(count + i) == dtype,
            kTypeMismatch, "expected indices and {} data, got {} and {}", dtype, context.dtype(i),
            context.dtype(count + i));
    const Shape own = SliceUnderIds(context.shape(count + i), context.shape(i));
    const std::optional<Shape> merged = Merge(slice, own);
    Require(merged.has_value(), kShapeMismatch, "the slices must have one shape, got {} and {}",
            slice, own);
    slice = *merged;
    const Tensor* indices = context.value(i);
    rows = indices != nullptr && rows != kUnknownDim ? std::max(rows, RowsNamedBy(*indices))
                                                     : kUnknownDim;
  }
  context.AddOutput(dtype, Concatenate({rows}, slice));
}

void RunStitch(KernelContext& context) {
  const kernels::Workspace& workspace = context.workspace();
  const int count = context.num_inputs() / 2;
  Tensor& merged = context.AllocateOutput(0);
  kernels::Fill(Tensor::Zeros(merged.dtype(), {}, context.account()), merged, workspace);
  const int64_t limits[] = {merged.dim(0)};
  for (int i = 0; i < count; ++i) {
    const Tensor& indices = context.input(i);
    const kernels::RowNumbers rows(indices, indices.size(), limits, kernels::BadIndex::kFail,
                                   workspace);
    kernels::ScatterRows(context.input(count + i), rows, merged, workspace);
  }
}

OpDef StitchOp(std::string_view name, std::string_view doc) {
  return {.name = name,
          .doc = doc,
          .inputs = {{"indices_then_data", kValues, kList}},
          .outputs = {"merged"},
          .infer = InferStitch,
          .kernel = RunStitch};
}

void InferPartition(InferContext& context) {
  constexpr int64_t kMostPartitions = 1 << 16;
  const int64_t count = context.attr(kNumPartitions);
  Require(count >= 1 && count <= kMostPartitions, kBadAttribute,
          "attribute 'num_partitions' must be in [1, {}], got {}", kMostPartitions, count);
  const Shape part = Concatenate({kUnknownDim}, SliceUnderIds(context.shape(0), context.shape(1)));
  for (int64_t i = 0; i < count; ++i) context.AddOutput(context.dtype(0), part);
}

void RunPartition(KernelContext& context) {
  const Tensor& data = context.input(0);
  const Tensor& ids = context.input(1);
  const int64_t limits[] = {context.num_outputs()};
  const kernels::RowNumbers parts(ids, ids.size(), limits, kernels::BadIndex::kFail,
                                  context.workspace());
  std::vector<int64_t> sizes(context.num_outputs());
  const std::span numbers(parts.data(), parts.size());
  kernels::ForEachStretch(parts.size(), context.workspace(), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) ++sizes[numbers[i]];
  });
  std::vector<std::byte*> next;
  for (int part = 0; part < context.num_outputs(); ++part) {
    Shape shape = context.output_shape(part);
    shape[0] = sizes[part];
    next.push_back(context.AllocateOutput(part, shape).mutable_data());
  }
  if (data.size() == 0) return;
  kernels::WithConstantSize(data.bytes() / ids.size(), [&](auto row_bytes) {
    const std::byte* from = data.data();
    std::byte** const places = next.data();
    kernels::Pacer pacer(context.workspace());
    for (const int64_t part : numbers) {
      pacer.Step(1 + row_bytes / 16);
      kernels::CopyBytes(from, std::exchange(places[part], places[part] + row_bytes), row_bytes);
      from += row_bytes;
    }
  });
}

const RegisterOps kOps{
    StitchOp("DynamicStitch",
             "merged[indices[m][i]] = data[m][i]. The later slice wins, and gaps are zero."),
    StitchOp("ParallelDynamicStitch", "The same as DynamicStitch."),
    {.name = "DynamicPartition",
     .doc = "For each partition, the slices of `data` that have its number.",
     .inputs = {{"data", kValues}, {"partitions", kIndexTypes}},
     .outputs = {"outputs..."},
     .attrs = {&kNumPartitions},
     .infer = InferPartition,
     .kernel = RunPartition},
};

}  // namespace
}  // namespace graphd::runtime
