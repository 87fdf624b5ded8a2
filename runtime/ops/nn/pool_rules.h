#pragma once

#include "runtime/ops/nn/image_layout.h"

// What the records of TensorFlow's poolings have in common.
namespace graphd::runtime {

struct PoolWindow {
  const ImageLayout& layout() const { return sliding.layout(); }
  kernels::Window Over(const Shape& image) const { return sliding.Over(image, sizes); }

  Sliding sliding;
  Shape sizes;
  int64_t channels = 1;  // If more, each pixel is pooled alone, in runs of so many channels.
};

// Where an op states its window.
struct PoolForm {
  // Adds the inputs and attributes that state it.
  OpDef Complete(OpDef op) const;
  Shape PooledShape(InferContext& context, const Shape& image) const;
  PoolWindow Read(const KernelContext& context) const;

  const Attr<std::string>* format = nullptr;  // Null for an op that takes only NHWC.
  bool has_paddings = false;
  bool may_pool_channels = false;
  bool window_in_inputs = false;  // The last two are the sizes and the strides.
};

// Where the first maximum of each window of the first input lies among the elements of its image,
// or of the whole batch, counted with the channels last. `places` is dense and of type int64.
void FindMaxima(const PoolWindow& pool, bool in_batch, Tensor& places,
                const KernelContext& context);

}  // namespace graphd::runtime
