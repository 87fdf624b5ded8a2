// Ops that sort numbers into bins.

#include <cmath>

#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/movement/new_tensors.h"
#include "runtime/kernels/pacer.h"
#include "runtime/kernels/reductions/reduce.h"
#include "runtime/kernels/wrapping.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/matrix_rules.h"
#include "runtime/ops/sizes.h"
#include "runtime/ops/spelled.h"

namespace graphd::runtime {
namespace {

const Attr<bool> kBinaryOutput{"binary_output", false};
const Attr<std::vector<double>> kBoundaries{"boundaries"};
const Attr<DType> kCountType{"dtype", DType::kInt32};
const Attr<DType> kOutType{"out_type", DType::kInt32};

constexpr TypeSet kCountable = kIndexTypes | TypeSet{DType::kFloat32, DType::kFloat64};

void InferBincount(InferContext& context, bool by_row) {
  const Shape& values = context.shape(0);
  const Shape& weights = context.shape(2);
  Require(weights.num_elements() <= 0 || Merge(values, weights), kShapeMismatch,
          "'weights' must be empty or of shape {}, got {}", values, weights);
  Shape bins{SizeInput(context, 1, "size")};
  if (by_row) {
    Require(values.rank() <= 2, kShapeMismatch, "the input must have rank 2 at most, got shape {}",
            values);
    if (!values.has_rank()) bins = values;
    if (values.rank() == 2) bins = {values[0], bins[0]};
  }
  context.AddOutput(context.dtype(2), bins);
}

// `update(count, i)` gives a bin's count once value i has fallen into it.
template <class T, class Index, class Update>
void CountInto(Tensor& bins, std::span<const Index> values, Update update,
               const kernels::Workspace& workspace) {
  kernels::Pacer pacer(workspace);
  const int64_t size = bins.dim(bins.rank() - 1);
  const int64_t rows = bins.size() / size;
  const int64_t length = std::ssize(values) / rows;
  for (int64_t row = 0, i = 0; row < rows; ++row) {
    T* counts = bins.mutable_data<T>() + row * size;
    for (const int64_t end = i + length; i < end; ++i, pacer.Step()) {
      const Index value = values[i];
      if (static_cast<uint64_t>(value) >= static_cast<uint64_t>(size)) [[unlikely]] {
        Require(value >= 0, kIndexOutOfRange, "the input must not be negative, got {}", values[i]);
        continue;
      }
      counts[value] = update(counts[value], i);
    }
  }
}

void Bincount(KernelContext& context, bool binary) {
  const Tensor& values = context.input(0);
  Tensor bins =
      kernels::Zeros(context.output_type(0).dtype, context.output_shape(0), context.workspace());
  Dispatch<int32_t, int64_t>(values.dtype(), [&]<class Index>(Index) {
    Dispatch<float, double, int32_t, int64_t>(bins.dtype(), [&]<class T>(T) {
      const std::span<const T> weights = context.input(2).values<T>();
      const auto count = [&](auto update) {
        CountInto<T>(bins, values.values<Index>(), update, context.workspace());
      };
      if (binary) return count([](T, int64_t) { return T{1}; });
      if (weights.empty())
        return count([](T old, int64_t) { return kernels::WrappingSum<T>(old, 1); });
      count([weights](T old, int64_t i) { return kernels::WrappingSum<T>(old, weights[i]); });
    });
  });
  context.SetOutput(0, std::move(bins));
}

void InferHistogram(InferContext& context) {
  Require(Merge(context.shape(1), {2}).has_value(), kShapeMismatch,
          "'value_range' must have shape [2], got {}", context.shape(1));
  const int64_t bins = SizeInput(context, 2, "nbins");
  Require(bins != 0, kBadSize, "'nbins' must be positive");
  context.AddOutput(TypeAttr(context, kCountType, kIndexTypes), {bins});
}

template <class T>
void CountBetween(double low, double high, std::span<const T> values, std::span<int64_t> bins) {
  const double step = (high - low) / static_cast<double>(bins.size());
  const auto last = static_cast<double>(bins.size() - 1);
  for (const T value : values) {
    const double above = static_cast<double>(value) - low;
    Require(above == above, kBadValue, "the values must not contain NaN");
    ++bins[above > 0 ? static_cast<int64_t>(std::min(above / step, last)) : 0];
  }
}

void RunHistogram(KernelContext& context) {
  const Tensor range = kernels::CastTo(DType::kFloat64, context.input(1), context.workspace());
  const double low = range.data<double>()[0];
  const double high = range.data<double>()[1];
  Require(low < high && std::isfinite(high - low), kBadValue,
          "'value_range' must be finite and ascend, got [{}, {}]", low, high);
  const kernels::Workspace& workspace = context.workspace();
  const Tensor& values = context.input(0);
  const int64_t size = context.output_shape(0)[0];
  // Each part of the values has bins of its own, a cache line apart.
  const int64_t stride = size + 8;
  const int64_t parts =
      std::clamp<int64_t>(values.size() / (8 * stride + 8192), 1, 4 * workspace.threads());
  Tensor bins = kernels::Zeros(DType::kInt64, {parts, stride}, context.workspace());
  kernels::DispatchWide(values.dtype(), [&]<class T>(T) {
    workspace.ForEachTask(parts, [&](int64_t part) {
      const int64_t begin = values.size() * part / parts;
      const int64_t end = values.size() * (part + 1) / parts;
      kernels::ForEachStretch(end - begin, workspace, [&](int64_t first, int64_t last) {
        CountBetween(low, high, values.values<T>().subspan(begin + first, last - first),
                     std::span(bins.mutable_data<int64_t>() + part * stride, size));
      });
    });
  });
  const Tensor totals =
      Reduce(kernels::Reduction::kSum, bins, kernels::AxisSet(1), {stride}, workspace);
  context.SetOutput(0,
                    kernels::CastTo(context.attr(kCountType), totals.View({size}, {1}), workspace));
}

void InferSearch(InferContext& context) {
  const Shape sorted = context.ShapeOfRank(0, 2);
  const Shape values = context.ShapeOfRank(1, 2);
  const std::optional<int64_t> rows = MergeDims(sorted[0], values[0]);
  Require(rows.has_value(), kShapeMismatch, "shapes {} and {} must have as many rows", sorted,
          values);
  context.AddOutput(TypeAttr(context, kOutType, kIndexTypes), {*rows, values[1]});
}

// The length of the front of `sorted` on which `precedes` holds, without a branch to mispredict.
template <class T, class Predicate>
int64_t CountPreceding(const T* sorted, int64_t size, Predicate precedes) {
  if (size == 0) return 0;
  int64_t first = 0;
  for (; size > 1; size -= size / 2) first += precedes(sorted[first + size / 2 - 1]) * (size / 2);
  return first + precedes(sorted[first]);
}

template <bool kAfterEquals>
void RunSearch(KernelContext& context) {
  const Tensor& sorted = context.input(0);
  const Tensor& values = context.input(1);
  Tensor places = Tensor::Allocate(DType::kInt64, values.shape(), context.account());
  kernels::DispatchWide(values.dtype(), [&]<class T>(T) {
    context.workspace().ForEachRange(values.size(), 20, 1, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const T value = values.data<T>()[i];
        places.mutable_data<int64_t>()[i] =
            CountPreceding(sorted.data<T>() + i / values.dim(1) * sorted.dim(1), sorted.dim(1),
                           [value](T x) { return kAfterEquals ? !(value < x) : x < value; });
      }
    });
  });
  context.SetOutput(0, kernels::CastTo(context.attr(kOutType), places, context.workspace()));
}

OpDef SearchOp(std::string_view name, std::string_view doc, void (*kernel)(KernelContext&)) {
  return {.name = name,
          .doc = doc,
          .inputs = {{"sorted_inputs", kNumbers, kT}, {"values", kNumbers, kT}},
          .attrs = {&kOutType},
          .traits = kWidens,
          .infer = InferSearch,
          .kernel = kernel};
}

std::vector<Value> ExpandBucketize(Expansion& expansion) {
  Builder& builder = expansion.builder();
  const std::vector<double>& given = expansion.attr(kBoundaries);
  Require(std::ranges::is_sorted(given), kBadAttribute, "attribute 'boundaries' must be sorted");
  Value x = expansion.input(0);
  if (x.dtype() != DType::kFloat64) x = builder.Cast(x, DType::kFloat32);
  // TensorFlow's attributes are floats, whatever the type of the tensor.
  const Value boundaries = builder.Constant(Tensor::Of(
      {1, std::ssize(given)}, std::vector<float>(given.begin(), given.end()), builder.account()));
  const Value buckets =
      Apply("UpperBound", {CastLike(boundaries, x), Apply("Reshape", {x, builder.Ints({1, -1})})});
  return {EnsureShape(Apply("Reshape", {buckets, ShapeOf(x)}), x.shape())};
}

const RegisterOps kOps{
    {.name = "Bincount",
     .doc = "For each number below `size`, how often it occurs, or else the sum of its weights.",
     .inputs = {{"arr", kIndexTypes}, {"size", kIndexTypes}, {"weights", kCountable}},
     .infer = [](InferContext& context) { InferBincount(context, /*by_row=*/false); },
     .kernel = [](KernelContext& context) { Bincount(context, /*binary=*/false); }},
    {.name = "DenseBincount",
     .doc = "Bincount of a vector, or of each row of a matrix. A binary count stops at 1.",
     .inputs = {{"input", kIndexTypes}, {"size", kIndexTypes}, {"weights", kCountable}},
     .attrs = {&kBinaryOutput},
     .infer = [](InferContext& context) { InferBincount(context, /*by_row=*/true); },
     .kernel = [](KernelContext& context) { Bincount(context, context.attr(kBinaryOutput)); }},
    {.name = "HistogramFixedWidth",
     .doc = "How many values lie in each of equal bins. The outer bins take those beyond them.",
     .inputs = {{"values", kNumbers, kT}, {"value_range", kNumbers, kT}, {"nbins", kIndexTypes}},
     .attrs = {&kCountType},
     .traits = kWidens,
     .infer = InferHistogram,
     .kernel = RunHistogram},
    SearchOp("LowerBound", "For each value, how many in its sorted row are smaller.",
             RunSearch<false>),
    SearchOp("UpperBound", "For each value, how many in its sorted row are not larger.",
             RunSearch<true>),
    {.name = "Bucketize",
     .doc = "For each element, how many of the boundaries are not larger.",
     .inputs = {{"input", kNumbers}},
     .attrs = {&kBoundaries},
     .expand = ExpandBucketize},
};

}  // namespace
}  // namespace graphd::runtime
