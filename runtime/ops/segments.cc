// Ops that combine the slices of a tensor which have the same id.

#include <limits>

#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/scatter.h"
#include "runtime/kernels/reductions/segments.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/indexing.h"
#include "runtime/ops/sizes.h"
#include "runtime/ops/spelled.h"

namespace graphd::runtime {
namespace {

using enum kernels::BinaryFn;
using kernels::Reduction;

// What a segment without members comes to.
Tensor Neutral(kernels::BinaryFn fn, DType dtype, const kernels::Workspace& workspace) {
  if (fn == kAdd || fn == kMul)
    return kernels::CastTo(dtype, Tensor::Scalar(fn == kAdd ? 0 : 1), workspace);
  const uint16_t sign = fn == kMaximum ? 0x8000 : 0;
  if (dtype == DType::kFloat16)
    return Tensor::Scalar(Float16{static_cast<uint16_t>(sign | 0x7BFF)});
  if (dtype == DType::kBFloat16)
    return Tensor::Scalar(BFloat16{static_cast<uint16_t>(sign | 0x7F7F)});
  Tensor extreme;
  DispatchArithmetic(dtype, [&]<class T>(T) {
    extreme = Tensor::Scalar(fn == kMaximum ? std::numeric_limits<T>::lowest()
                                            : std::numeric_limits<T>::max());
  });
  return extreme;
}

void InferUnsorted(InferContext& context) {
  context.AddOutput(context.dtype(0),
                    Concatenate({SizeInput(context, 2, "num_segments")},
                                SliceUnderIds(context.shape(0), context.shape(1))));
}

OpDef UnsortedOp(std::string_view name, std::string_view doc, kernels::BinaryFn fn) {
  const Scatter scatter = fn == kAdd ? kernels::ScatterAddRows : Combining(fn);
  const auto kernel = [fn, scatter](KernelContext& context) {
    const kernels::Workspace& workspace = context.workspace();
    const Tensor& ids = context.input(1);
    const int64_t limits[] = {context.output_shape(0)[0]};
    const kernels::RowNumbers rows(ids, ids.size(), limits, kernels::BadIndex::kSkipIfNegative,
                                   workspace);
    Tensor& output = context.AllocateOutput(0);
    kernels::Fill(Neutral(fn, output.dtype(), workspace), output, workspace);
    scatter(context.input(0), rows, output, workspace);
  };
  return {
      .name = name,
      .doc = doc,
      .inputs = {{"data", kNumbers}, {"segment_ids", kIndexTypes}, {"num_segments", kIndexTypes}},
      .infer = InferUnsorted,
      .kernel = kernel};
}

// One more than the last of the ids, which must ascend from zero or more.
int64_t CountSegments(const Tensor& given) {
  int64_t count = 0;
  Dispatch<int32_t, int64_t>(given.dtype(), [&]<class T>(T) {
    const std::span<const T> ids = given.values<T>();
    Require(ids.empty() || ids.front() >= 0, kIndexOutOfRange, "segment ids must be >= 0");
    Require(std::ranges::is_sorted(ids), kBadValue, "segment ids are not increasing");
    if (!ids.empty()) count = AddDims(ids.back(), 1);
  });
  return count;
}

void InferCountSegments(InferContext& context) {
  VectorLength(context, 0);
  context.AddOutput(DType::kInt64, {});
}

void InferSorted(InferContext& context) {
  const Shape ids = {VectorLength(context, 1)};
  context.AddOutput(context.dtype(0),
                    Concatenate({kUnknownDim}, SliceUnderIds(context.shape(0), ids)));
}

OpDef SortedOp(std::string_view name, std::string_view doc, Reduction reduction) {
  const auto kernel = [reduction](KernelContext& context) {
    Shape shape = context.input(0).shape();
    shape[0] = CountSegments(context.input(1));
    kernels::ReduceSegments(reduction, context.input(0), context.input(1),
                            context.AllocateOutput(0, shape), context.workspace());
  };
  return {.name = name,
          .doc = doc,
          .inputs = {{"data", kNumbers, kT}, {"segment_ids", kIndexTypes}},
          .traits = kWidens,
          .infer = InferSorted,
          .kernel = kernel};
}

// How many members each segment has.
Value SizesOf(Value ids, Value count) {
  return Apply("UnsortedSegmentSum", {Apply("OnesLike", {ids}), ids, count});
}

enum class Scaling { kSum, kMean, kSqrtN };

// Adds row sources[i] of `data` to row targets[i] of the result, scaled by the size of ids[i].
Value SumScaled(Scaling scaling, Value data, Value sources, Value targets, Value count, Value ids,
                Value segments) {
  const Value wide = WidenFloat(data);
  Value weights = CastLike(Apply("OnesLike", {ids}), wide);
  if (scaling != Scaling::kSum) {
    const Value sizes = CastLike(SizesOf(ids, segments), wide);
    weights = Take(Apply(scaling == Scaling::kMean ? "Reciprocal" : "Rsqrt", {sizes}), ids, 0);
  }
  return CastLike(Apply("_SumRows", {wide, sources, targets, weights, count}), data);
}

OpDef SparseOp(std::string_view name, std::string_view doc, Scaling scaling, bool takes_count) {
  OpDef op{.name = name,
           .doc = doc,
           .inputs = {{"data", scaling == Scaling::kSum ? kNumbers : kFloats},
                      {"indices", kIndexTypes},
                      {"segment_ids", kIndexTypes}}};
  if (takes_count) op.inputs.push_back({"num_segments", kIndexTypes});
  op.expand = [=](Expansion& expansion) {
    const Value ids = expansion.input(2);
    const Value count = takes_count ? expansion.input(3) : Apply("_CountSegments", {ids});
    return std::vector{
        SumScaled(scaling, expansion.input(0), expansion.input(1), ids, count, ids, count)};
  };
  return op;
}

// With `compact`, the result has only the rows that `indices` name.
OpDef SparseGradientOp(std::string_view name, std::string_view doc, Scaling scaling, bool compact) {
  OpDef op{.name = name,
           .doc = doc,
           .inputs = {{"grad", kFloats},
                      {"indices", kIndexTypes},
                      {"segment_ids", kIndexTypes},
                      {"output_dim0", kIndexTypes}}};
  if (compact) op.outputs.push_back("sorted_unique_indices");
  op.expand = [=](Expansion& expansion) -> std::vector<Value> {
    const Value grad = expansion.input(0);
    const Value indices = expansion.input(1);
    const Value ids = expansion.input(2);
    const auto sum_into = [&](Value targets, Value count) {
      return SumScaled(scaling, grad, ids, targets, count, ids, DimOf(grad, 0));
    };
    if (!compact) return {sum_into(indices, expansion.input(3))};
    const std::vector<Value> distinct =
        expansion.builder().MultiOp("UniqueRows", {ExpandDims(indices, 1)}, {{"sorted", true}});
    return {sum_into(distinct[1], DimOf(distinct[0], 0)), Take(indices, distinct[0], 0)};
  };
  return op;
}

using enum Scaling;

const RegisterOps kOps{
    UnsortedOp(
        "UnsortedSegmentSum",
        "For each id, the sum of the slices of `data` that have it. Negative ids are dropped.",
        kAdd),
    UnsortedOp("UnsortedSegmentProd", "As UnsortedSegmentSum, but the product.", kMul),
    UnsortedOp("UnsortedSegmentMax",
               "As UnsortedSegmentSum, but the maximum; of none, the lowest finite number.",
               kMaximum),
    UnsortedOp("UnsortedSegmentMin",
               "As UnsortedSegmentSum, but the minimum; of none, the highest finite number.",
               kMinimum),
    {.name = "_CountSegments",
     .doc = "One more than the last of the ids, which must ascend from 0 or more.",
     .inputs = {{"segment_ids", kIndexTypes}},
     .infer = InferCountSegments,
     .kernel =
         [](KernelContext& context) {
           *context.AllocateOutput(0).mutable_data<int64_t>() = CountSegments(context.input(0));
         }},
    SortedOp("SegmentSum", "For each of the ascending ids, the sum of the rows that have it.",
             Reduction::kSum),
    SortedOp("SegmentProd", "As SegmentSum, but the product.", Reduction::kProd),
    SortedOp("SegmentMean", "As SegmentSum, but the mean; of none, 0.", Reduction::kMean),
    SortedOp("SegmentMax", "As SegmentSum, but the maximum; of none, 0.", Reduction::kMax),
    SortedOp("SegmentMin", "As SegmentSum, but the minimum; of none, 0.", Reduction::kMin),
    SparseOp("SparseSegmentSum", "SegmentSum of the rows at `indices`.", kSum, false),
    SparseOp("SparseSegmentMean", "SegmentMean of the rows at `indices`.", kMean, false),
    SparseOp("SparseSegmentSqrtN", "SparseSegmentSum over the root of each segment's size.", kSqrtN,
             false),
    SparseOp("SparseSegmentSumWithNumSegments",
             "SparseSegmentSum, with a given number of segments.", kSum, true),
    SparseOp("SparseSegmentMeanWithNumSegments",
             "SparseSegmentMean, with a given number of segments.", kMean, true),
    SparseOp("SparseSegmentSqrtNWithNumSegments",
             "SparseSegmentSqrtN, with a given number of segments.", kSqrtN, true),
    SparseGradientOp("SparseSegmentSumGrad", "The gradient of SparseSegmentSum.", kSum, false),
    SparseGradientOp("SparseSegmentMeanGrad", "The gradient of SparseSegmentMean.", kMean, false),
    SparseGradientOp("SparseSegmentSqrtNGrad", "The gradient of SparseSegmentSqrtN.", kSqrtN,
                     false),
    SparseGradientOp("SparseSegmentSumGradV2", "SparseSegmentSumGrad, for the named rows alone.",
                     kSum, true),
    SparseGradientOp("SparseSegmentMeanGradV2", "SparseSegmentMeanGrad, for the named rows alone.",
                     kMean, true),
    SparseGradientOp("SparseSegmentSqrtNGradV2",
                     "SparseSegmentSqrtNGrad, for the named rows alone.", kSqrtN, true),
};

}  // namespace
}  // namespace graphd::runtime
