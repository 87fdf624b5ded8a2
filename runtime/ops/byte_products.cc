// Exact products of uint8 with int8, on which quantised models are built.

#include "runtime/kernels/movement/channels.h"
#include "runtime/kernels/products/batcher.h"
#include "runtime/kernels/windows/byte_convolution.h"
#include "runtime/ops/filter_rules.h"
#include "runtime/ops/matrix_rules.h"

namespace graphd::runtime {
namespace {

constexpr TypeSet kUInt8{DType::kUInt8};
constexpr TypeSet kInt8{DType::kInt8};

void InferMatMul(InferContext& context) {
  context.ShapeOfRank(1, 2);
  context.AddOutput(DType::kInt32, ProductShape(context, false, false));
}

void MultiplyBytes(const Tensor& a, const Tensor& b, Tensor& c,
                   const kernels::Workspace& workspace) {
  const int64_t rows = c.size() / b.dim(1);
  kernels::Window window;
  window.axes.back() = {.input = rows, .output = rows};
  kernels::ConvolveBytes(a, b, window, 0, c, workspace);
}

void MatMul(KernelContext& context) {
  const Tensor& a = context.input(0);
  const Tensor& b = context.input(1);
  Tensor& c = context.AllocateOutput(0);
  kernels::Companions* const companions = context.workspace().companions();
  if (companions == nullptr || b.buffer().get() != companions->weights() ||
      !companions->Multiply(a, b, c, MultiplyBytes, context.workspace())) {
    MultiplyBytes(a, b, c, context.workspace());
  }
}

void InferConvolution(InferContext& context) {
  context.ShapeOfRank(2, 0);
  context.AddOutput(DType::kInt32, ConvolvedShape(context, /*groups=*/1));
}

void Convolution(KernelContext& context) {
  Tensor pixels = AllocatePixels(context);
  // [filters, channels, taps...] becomes [taps..., channels, filters].
  const Tensor by_filter = kernels::ChannelsLast(context.input(1));
  Dims dims = by_filter.shape().dims();
  Dims strides = by_filter.strides();
  std::rotate(dims.begin(), dims.begin() + 1, dims.end());
  std::rotate(strides.begin(), strides.begin() + 1, strides.end());
  kernels::ConvolveBytes(PixelsOf(context.input(0), context), by_filter.View(Shape(dims), strides),
                         FilterWindow(context), context.input(2).scalar<uint8_t>(), pixels,
                         context.workspace());
}

const RegisterOps kOps{
    {.name = "ByteMatMul",
     .doc = "The int32 product of uint8 [..., rows, depth] with int8 [depth, columns].",
     .inputs = {{"a", kUInt8}, {"b", kInt8, kStrided}},
     .infer = InferMatMul,
     .kernel = MatMul},
    {.name = "ByteConvolution",
     .doc = "The int32 Convolution, in one group, of uint8 that is padded with `fill`, with int8.",
     .inputs = {{"input", kUInt8, kStrided}, {"filter", kInt8, kStrided}, {"fill", kUInt8}},
     .attrs = {&kWindowStrides, &kDilations, &kPadding, &kExplicitPaddings},
     .infer = InferConvolution,
     .kernel = Convolution},
};

}  // namespace
}  // namespace graphd::runtime
