#pragma once

#include "runtime/kernels/movement/row_numbers.h"

// Boxes cut out of images and resized. All tensors are dense and of float32: images and crops are
// [count, height, width, channels], and neither is empty.
namespace graphd::kernels {

struct Crops {
  const Tensor& boxes;       // Rows of (top, left, bottom, right), from 0 to 1 in an image.
  const RowNumbers& owners;  // The image of each box.
  bool nearest;              // Otherwise bilinear.

  void Cut(const Tensor& images, float outside, Tensor& crops, const Workspace& workspace) const;
  // These add to `sums`.
  void ImageGradient(const Tensor& gradient, Tensor& sums, const Workspace& workspace) const;
  void BoxGradient(const Tensor& gradient, const Tensor& images, Tensor& sums,
                   const Workspace& workspace) const;
};

}  // namespace graphd::kernels
