// Ops that move blocks of positions into the batch or the channels, and back.

#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/views.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/nn/checks.h"
#include "runtime/ops/nn/image_layout.h"

namespace graphd::runtime {
namespace {

const Attr<int64_t> kBlockSize{"block_size"};

int64_t Times(int64_t dim, int64_t factor) { return Shape{dim, factor}.num_elements(); }

int64_t Divided(int64_t dim, int64_t divisor, std::string_view what) {
  if (dim == kUnknownDim) return dim;
  Require(dim % divisor == 0, kShapeMismatch, "{} of {} is not divisible by {}", what, dim,
          divisor);
  return dim / divisor;
}

template <class Context>
int64_t BlockSize(const Context& context) {
  const int64_t size = context.attr(kBlockSize);
  Require(size > 1, kBadAttribute, "'block_size' must be above 1, got {}", size);
  return size;
}

template <bool kToBatch>
void InferBatchBlocks(InferContext& context) {
  const int64_t count = VectorLength(context, 1);
  RequireInputShape(context, 2, kToBatch ? "paddings" : "crops", {count, 2});
  Require(count < kMaxRank, kBadSize, "a block cannot have {} axes", count);
  context.RequireRankAtLeast(0, 1 + std::max<int64_t>(count, 0));
  const std::optional<Dims> block = context.ints(1);
  const std::optional<Dims> margins = context.ints(2);
  Shape shape = context.shape(0);
  if (!block || !margins || !shape.has_rank()) {
    return context.AddOutput(context.dtype(0), RankOnly(shape));
  }
  for (int i = 0; i < count; ++i) {
    const int64_t size = (*block)[i];
    const auto [least, most] = std::minmax({(*margins)[2 * i], (*margins)[2 * i + 1]});
    Require(size > 0, kBadValue, "the sizes of a block must be positive, got {}", size);
    Require(least >= 0 && most <= kMaxElements, kBadValue, "cannot pad or crop by {} and {}", least,
            most);
    shape[0] = kToBatch ? Times(shape[0], size) : Divided(shape[0], size, "a batch");
    int64_t& dim = shape[1 + i];
    if (dim == kUnknownDim) continue;
    dim = kToBatch ? Divided(dim + least + most, size, "a padded extent")
                   : Times(dim, size) - least - most;
    Require(dim >= 0, kShapeMismatch, "the crops of axis {} are more than all of it", 1 + i);
  }
  context.AddOutput(context.dtype(0), shape);
}

// A dense tensor of blocks in the batch, seen as [batch, blocks, block, blocks, block..., rest].
Tensor InSpatialOrder(const Tensor& batched, const Dims& block) {
  const Dims given = batched.strides();
  const int count = static_cast<int>(block.size());
  Dims dims = {batched.dim(0) / Shape(block).num_elements()};
  Dims strides = {given[0]};
  int64_t block_stride = batched.size();
  for (int i = 0; i < count; ++i) {
    block_stride /= block[i];
    dims.insert(dims.end(), {batched.dim(1 + i), block[i]});
    strides.insert(strides.end(), {given[1 + i], block_stride});
  }
  dims.push_back(given[count]);
  strides.push_back(1);
  return batched.View(Shape(std::move(dims)), std::move(strides));
}

// Of the image with its margins.
Shape WholeShape(Shape batched, const Dims& block) {
  for (int i = 0; i < std::ssize(block); ++i) {
    batched[0] /= block[i];
    batched[1 + i] *= block[i];
  }
  return batched;
}

Tensor WithoutMargins(Tensor whole, const Dims& margins) {
  for (int axis = 1; 2 * axis <= std::ssize(margins); ++axis) {
    const int64_t before = margins[2 * axis - 2];
    whole =
        kernels::Narrowed(whole, axis, before, whole.dim(axis) - before - margins[2 * axis - 1]);
  }
  return whole;
}

void SpaceToBatch(KernelContext& context) {
  const Dims block = context.input(1).ToInts();
  Tensor whole = context.input(0);
  if (const Shape padded = WholeShape(context.output_shape(0), block); padded != whole.shape()) {
    whole = Tensor::Zeros(whole.dtype(), padded, context.account());
    Tensor inside = WithoutMargins(whole, context.input(2).ToInts());
    kernels::Copy(context.input(0), inside, context.workspace());
  }
  Tensor blocks = InSpatialOrder(context.AllocateOutput(0), block);
  kernels::Copy(whole.Reshaped(blocks.shape()), blocks, context.workspace());
}

void BatchToSpace(KernelContext& context) {
  const Dims block = context.input(1).ToInts();
  const Tensor whole = kernels::Clone(InSpatialOrder(context.input(0), block), context.workspace())
                           .Reshaped(WholeShape(context.input(0).shape(), block));
  context.SetOutput(0, WithoutMargins(whole, context.input(2).ToInts()));
}

OpDef SquareBlocksOp(std::string_view name, std::string_view margins, std::string_view general) {
  return {.name = name,
          .doc = "The op of any rank, for square blocks of [batch, height, width, channels].",
          .inputs = {{"input", kNumbers | kBools}, {margins, kIndexTypes}},
          .attrs = {&kBlockSize},
          .expand = [general](Expansion& expansion) {
            Builder& builder = expansion.builder();
            const int64_t size = BlockSize(expansion);
            return builder.MultiOp(general, {OfRank(expansion.input(0), 4),
                                             builder.Ints({size, size}), expansion.input(1)});
          }};
}

template <bool kToDepth>
void InferDepthBlocks(InferContext& context) {
  const ImageLayout layout(context, kImageFormat);
  const int64_t size = BlockSize(context);
  const int64_t area = Times(size, size);
  Shape shape = layout.ToChannelsFirst(context.ShapeOfRank(0, 4));
  shape[1] = kToDepth ? Times(shape[1], area) : Divided(shape[1], area, "a depth");
  for (const int axis : {2, 3}) {
    shape[axis] = kToDepth ? Divided(shape[axis], size, "an extent") : Times(shape[axis], size);
  }
  context.AddOutput(context.dtype(0), layout.FromChannelsFirst(shape));
}

// Either way, lines of blocks and lines within a block change places.
template <bool kToDepth>
void MoveDepthBlocks(KernelContext& context) {
  const ImageLayout layout(context, kImageFormat);
  const Tensor input = layout.Pixels(context, 0);
  Tensor output = layout.AllocatePixels(context);
  const Tensor& deep = kToDepth ? output : input;
  const int64_t size = context.attr(kBlockSize);
  const int64_t line = deep.dim(3) / size;
  const Shape shape{deep.dim(0) * deep.dim(1), size, deep.dim(2), line};
  const Dims deep_strides{deep.dim(2) * deep.dim(3), line, deep.dim(3), 1};
  Tensor to = kToDepth ? output.View(shape, deep_strides) : output.Reshaped(shape);
  kernels::Copy(kToDepth ? input.Reshaped(shape) : input.View(shape, deep_strides), to,
                context.workspace());
}

const RegisterOps kOps{
    {.name = "SpaceToBatchND",
     .doc = "Pads the axes after the batch, and makes an image of each position within a block.",
     .inputs = {{"input", kNumbers | kBools},
                {"block_shape", kIndexTypes},
                {"paddings", kIndexTypes}},
     .infer = InferBatchBlocks<true>,
     .kernel = SpaceToBatch},
    {.name = "BatchToSpaceND",
     .doc = "The inverse of SpaceToBatchND.",
     .inputs = {{"input", kNumbers | kBools}, {"block_shape", kIndexTypes}, {"crops", kIndexTypes}},
     .infer = InferBatchBlocks<false>,
     .kernel = BatchToSpace},
    SquareBlocksOp("SpaceToBatch", "paddings", "SpaceToBatchND"),
    SquareBlocksOp("BatchToSpace", "crops", "BatchToSpaceND"),
    {.name = "SpaceToDepth",
     .doc = "Makes one pixel of each square block, with the channels of all.",
     .inputs = {{"input", kValues, kStrided}},
     .attrs = {&kBlockSize, &kImageFormat},
     .infer = InferDepthBlocks<true>,
     .kernel = MoveDepthBlocks<true>},
    {.name = "DepthToSpace",
     .doc = "The inverse of SpaceToDepth.",
     .inputs = {{"input", kValues, kStrided}},
     .attrs = {&kBlockSize, &kImageFormat},
     .infer = InferDepthBlocks<false>,
     .kernel = MoveDepthBlocks<false>},
};

}  // namespace
}  // namespace graphd::runtime
