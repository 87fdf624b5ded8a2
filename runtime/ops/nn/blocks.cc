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

// Calls `pair(space, batch)` with like views for each place in a block: the elements of the image
// that lie there, and where they go among the blocks. The margins are left out.
void ForEachPlace(const Tensor& image, const Tensor& blocks, const KernelContext& context,
                  absl::FunctionRef<void(Tensor, Tensor)> pair) {
  if (image.size() == 0) return;
  const Dims block = context.input(1).ToInts();
  const Dims margins = context.input(2).ToInts();
  for (int64_t place = 0; place < blocks.dim(0) / image.dim(0); ++place) {
    Shape shape = image.shape();
    Dims strides = image.strides();
    int64_t offset = 0;
    Tensor batch = kernels::Narrowed(blocks, 0, place * image.dim(0), image.dim(0));
    for (int64_t axis = std::ssize(block), rest = place; axis > 0; rest /= block[--axis]) {
      const int64_t step = block[axis - 1];
      const int64_t shift = margins[2 * axis - 2] - rest % step;
      const int64_t first = (shift + step - 1) / step;
      shape[axis] = (shift + shape[axis] + step - 1) / step - first;
      offset += (first * step - shift) * strides[axis];
      strides[axis] *= step;
      batch = kernels::Narrowed(batch, axis, first, shape[axis]);
    }
    if (batch.size() > 0) pair(image.View(shape, strides, offset), batch);
    context.workspace().CheckCancelled();
  }
}

void SpaceToBatch(KernelContext& context) {
  const Tensor& image = context.input(0);
  Tensor& blocks = context.AllocateOutput(0);
  if (blocks.size() > image.size()) {
    kernels::Fill(Tensor::Zeros(image.dtype(), {}), blocks, context.workspace());
  }
  ForEachPlace(image, blocks, context, [&](const Tensor& space, Tensor batch) {
    kernels::Copy(space, batch, context.workspace());
  });
}

void BatchToSpace(KernelContext& context) {
  ForEachPlace(
      context.AllocateOutput(0), context.input(0), context,
      [&](Tensor space, const Tensor& batch) { kernels::Copy(batch, space, context.workspace()); });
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
