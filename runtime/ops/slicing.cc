// Ops that cut a tensor into boxes. Their outputs are views.

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/movement/views.h"
#include "runtime/ops/array_rules.h"

namespace graphd::runtime {
namespace {

const Attr<int64_t> kNumSplit{"num_split"};
const Attr<int64_t> kNum{"num"};
const Attr<int64_t> kAxis{"axis", 0};

// As the size of a slice or a part: all that is left. Until that is known, it reads as unknown.
constexpr int64_t kRest = kUnknownDim;

int64_t SliceDim(int64_t dim, std::optional<int64_t> begin, int64_t size, int axis) {
  const int64_t first = begin.value_or(0);
  Require(size >= kRest, kBadSize, "the size on axis {} must be -1 or more, got {}", axis, size);
  Require(first >= 0, kIndexOutOfRange, "the slice on axis {} begins at {}", axis, first);
  if (dim == kUnknownDim) return size;
  Require(first <= dim && size <= dim - first, kIndexOutOfRange,
          "a slice of size {} from {} does not fit axis {} of size {}", size, first, axis, dim);
  return size == kRest && begin ? dim - first : size;
}

void InferSlice(InferContext& context) {
  const std::optional<Shape> merged =
      Merge(ShapeWithEntryPerAxis(context, 0, 1), ShapeWithEntryPerAxis(context, 0, 2));
  Require(merged.has_value(), kShapeMismatch, "'begin' and 'size' differ in shape: {} and {}",
          context.shape(1), context.shape(2));
  const std::optional<Dims> begin = context.ints(1);
  const std::optional<Dims> size = context.ints(2);
  Shape result = RankOnly(*merged);
  for (int axis = 0; size && axis < result.rank(); ++axis) {
    const auto first = begin ? std::optional((*begin)[axis]) : std::nullopt;
    result[axis] = SliceDim((*merged)[axis], first, (*size)[axis], axis);
  }
  context.AddOutput(context.dtype(0), std::move(result));
}

void RunSlice(KernelContext& context) {
  const Tensor& input = context.input(0);
  const Dims begin = context.input(1).ToInts();
  Dims strides = input.strides();
  int64_t offset = 0;
  for (int axis = 0; axis < input.rank(); ++axis) offset += begin[axis] * strides[axis];
  context.SetOutput(0, input.View(context.output_shape(0), std::move(strides), offset));
}

int64_t CountParts(const InferContext& context) {
  const int64_t parts = context.attr(kNumSplit);
  Require(parts >= 1, kBadAttribute, "attribute 'num_split' must be positive, got {}", parts);
  return parts;
}

// The shape of a tensor that is split, and the axis if that is known.
struct SplitSource {
  SplitSource(InferContext& context, int value_input, int axis_input)
      : dtype(context.dtype(value_input)), shape(context.shape(value_input)) {
    context.RequireRankAtLeast(value_input, 1);
    const std::optional<int64_t> given = context.integer(axis_input);
    if (given && shape.has_rank()) axis = NormalizeAxis(*given, shape.rank());
  }

  int64_t dim() const { return axis ? shape[*axis] : kUnknownDim; }

  TensorType Part(int64_t size) const {
    if (!axis) return {dtype, RankOnly(shape)};
    TensorType part{dtype, shape};
    part.shape[*axis] = size;
    return part;
  }

  const DType dtype;
  const Shape& shape;
  std::optional<int> axis;
};

void InferSplit(InferContext& context) {
  const int64_t parts = CountParts(context);
  const SplitSource source(context, 1, 0);
  const int64_t dim = source.dim();
  Require(dim == kUnknownDim || dim % parts == 0, kShapeMismatch,
          "an axis of size {} does not split into {} equal parts", dim, parts);
  const TensorType part = source.Part(dim == kUnknownDim ? dim : dim / parts);
  for (int64_t i = 0; i < parts; ++i) context.AddOutput(part);
}

// Checks that the sizes make up `dim`, and replaces kRest among them.
void CompleteSizes(Dims& sizes, int64_t dim) {
  const int64_t open = std::ranges::count(sizes, kRest);
  Require(open <= 1, kBadSize, "only one size may be -1, got {}", open);
  int64_t total = 0;
  for (const int64_t size : sizes) {
    Require(size >= kRest, kBadSize, "a part's size must be -1 or more, got {}", size);
    if (size != kRest) total = AddDims(total, size);
  }
  if (dim == kUnknownDim) return;
  Require(open == 1 ? total <= dim : total == dim, kShapeMismatch,
          "the sizes add up to {}, but the axis has size {}", total, dim);
  std::ranges::replace(sizes, kRest, dim - total);
}

void InferSplitV(InferContext& context) {
  const int64_t parts = CountParts(context);
  const int64_t length = VectorLength(context, 1);
  Require(length == kUnknownDim || length == parts, kShapeMismatch,
          "expected a size for each of {} parts, got {}", parts, length);
  const SplitSource source(context, 0, 2);
  std::optional<Dims> sizes = context.ints(1);
  if (sizes) CompleteSizes(*sizes, source.dim());
  for (int64_t i = 0; i < parts; ++i) {
    context.AddOutput(source.Part(sizes ? (*sizes)[i] : kUnknownDim));
  }
}

template <int kValueInput, int kAxisInput>
void RunSplit(KernelContext& context) {
  const Tensor& value = context.input(kValueInput);
  const int axis = NormalizeAxis(context.input(kAxisInput).ToInts()[0], value.rank());
  int64_t begin = 0;
  for (int i = 0; i < context.num_outputs(); ++i) {
    const int64_t size = context.output_shape(i)[axis];
    context.SetOutput(i, kernels::Narrowed(value, axis, begin, size));
    begin += size;
  }
}

void InferUnpack(InferContext& context) {
  const int64_t parts = context.attr(kNum);
  Require(parts >= 0, kBadAttribute, "attribute 'num' cannot be negative, got {}", parts);
  const Shape& shape = context.shape(0);
  Shape part = Shape::UnknownRank();
  if (shape.has_rank()) {
    const int axis = NormalizeAxis(context.attr(kAxis), shape.rank());
    Require(shape[axis] == kUnknownDim || shape[axis] == parts, kShapeMismatch,
            "axis {} of shape {} must have size {}", axis, shape, parts);
    part = Concatenate(Subshape(shape, 0, axis), Subshape(shape, axis + 1, shape.rank()));
  }
  for (int64_t i = 0; i < parts; ++i) context.AddOutput(context.dtype(0), part);
}

void RunUnpack(KernelContext& context) {
  const Tensor& value = context.input(0);
  const int axis = NormalizeAxis(context.attr(kAxis), value.rank());
  for (int i = 0; i < context.num_outputs(); ++i) {
    context.SetOutput(i, kernels::Selected(value, axis, i));
  }
}

const RegisterOps kOps{
    {.name = "Slice",
     .doc = "The box of a tensor that starts at `begin`; a size of -1 reaches to the end.",
     .inputs = {{"input", kValues, kStrided},
                {"begin", kIndexTypes, kT},
                {"size", kIndexTypes, kT}},
     .infer = InferSlice,
     .kernel = RunSlice},
    {.name = "Split",
     .doc = "Splits a tensor into `num_split` equal parts along an axis.",
     .inputs = {{"axis", kIndexTypes}, {"value", kValues, kStrided}},
     .outputs = {"output..."},
     .attrs = {&kNumSplit},
     .infer = InferSplit,
     .kernel = RunSplit<1, 0>},
    {.name = "SplitV",
     .doc = "Splits a tensor along an axis into parts of the given sizes, of which one may be -1.",
     .inputs = {{"value", kValues, kStrided}, {"size_splits", kIndexTypes}, {"axis", kIndexTypes}},
     .outputs = {"output..."},
     .attrs = {&kNumSplit},
     .infer = InferSplitV,
     .kernel = RunSplit<0, 2>},
    {.name = "Unpack",
     .doc = "The `num` tensors that lie along an axis, each without that axis.",
     .inputs = {{"value", kValues, kStrided}},
     .outputs = {"output..."},
     .attrs = {&kNum, &kAxis},
     .infer = InferUnpack,
     .kernel = RunUnpack},
};

}  // namespace
}  // namespace graphd::runtime
