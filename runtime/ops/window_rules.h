#pragma once

#include <span>
#include <string>
#include <vector>

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/windows/window.h"

// What the ops that slide a window over images have in common. An image is shaped [batch, channels,
// positions...], with one to three axes of positions. It may have any strides, and results lie
// channels-last in memory, so that a chain of these ops transposes nothing.
namespace graphd::runtime {

// The lists have an entry for each axis of positions, or none.
inline const Attr<std::vector<int64_t>> kWindowStrides{"strides", {}};
inline const Attr<std::vector<int64_t>> kDilations{"dilations", {}};
// VALID, SAME, SAME_LOWER (which puts an odd position before the input) or EXPLICIT.
inline const Attr<std::string> kPadding{"padding", "VALID"};
// Before and after each axis, in pairs.
inline const Attr<std::vector<int64_t>> kExplicitPaddings{"explicit_paddings", {}};

// An entry of a list that is empty or has `count` of them. Fails on one below `least`, which is
// also the default, or so large that positions could overflow.
int64_t WindowEntry(const std::vector<int64_t>& list, std::string_view name, int index, int count,
                    int64_t least);

// The attributes above, from a shape rule's context or a kernel's.
class WindowAttrs {
 public:
  WindowAttrs(const std::vector<int64_t>& strides, const std::vector<int64_t>& dilations,
              const std::string& padding, const std::vector<int64_t>& paddings)
      : strides_(strides), dilations_(dilations), padding_(padding), paddings_(paddings) {}
  template <class Context>
  explicit WindowAttrs(const Context& context)
      : WindowAttrs(context.attr(kWindowStrides), context.attr(kDilations), context.attr(kPadding),
                    context.attr(kExplicitPaddings)) {}

  // The window of the given sizes over an image. What follows from an unknown dimension is unknown.
  // With `ceil_mode` a last window may hang over the end, if it starts before the padding there.
  kernels::Window Over(const Shape& image, const Shape& sizes, bool ceil_mode = false) const;
  // The window that makes `image` as its output. Of the inputs that would do, it is over the one
  // with `extra` positions at the end; or over `extents`, if there are any.
  kernels::Window Making(const Shape& image, const Shape& sizes, const std::vector<int64_t>& extra,
                         const std::vector<int64_t>& extents) const;

 private:
  kernels::Window Unplaced(const Shape& image, const Shape& sizes) const;
  bool PadsToSame() const { return padding_ == "SAME" || padding_ == "SAME_LOWER"; }
  void SharePadding(int64_t total, kernels::WindowAxis& axis) const;

  const std::vector<int64_t>& strides_;
  const std::vector<int64_t>& dilations_;
  const std::string& padding_;
  const std::vector<int64_t>& paddings_;
};

// `image` with other channels, and with one field of the window's axes as its positions.
Shape ImageShape(Shape image, int64_t channels, const kernels::Window& window,
                 int64_t kernels::WindowAxis::*extent = &kernels::WindowAxis::output);

// An input as kernels take it: dense, and shaped [batch, positions..., channels].
Tensor PixelsOf(const Tensor& image, const KernelContext& context);
// Sets the first output, and returns it as kernels take it.
Tensor AllocatePixels(KernelContext& context);

}  // namespace graphd::runtime
