// The discrete Fourier transform. TensorFlow's takes complex types, which graphd lacks.

#include "runtime/kernels/linalg/fourier.h"
#include "runtime/graph/kernel_context.h"

namespace graphd::runtime {
namespace {

const Attr<bool> kInverse{"inverse", false};

void InferFourier(InferContext& context) {
  context.RequireRankAtLeast(0, 2);
  const Shape& shape = context.shape(0);
  const int64_t parts = shape.has_rank() ? shape[shape.rank() - 1] : kUnknownDim;
  Require(parts == 2 || parts == kUnknownDim, kShapeMismatch,
          "the last axis must hold a real and an imaginary part, got shape {}", shape);
  LikeFirstInput(context);
}

void Fourier(KernelContext& context) {
  kernels::Fourier(context.input(0), context.attr(kInverse), context.AllocateOutput(0),
                   context.workspace());
}

const RegisterOps kOps{
    {.name = "Fourier",
     .doc = "The discrete Fourier transform of each [length, 2] of real and imaginary parts.",
     .inputs = {{"input", kFloats, kT}},
     .attrs = {&kInverse},
     .traits = kWidens,
     .infer = InferFourier,
     .kernel = Fourier},
};

}  // namespace
}  // namespace graphd::runtime
