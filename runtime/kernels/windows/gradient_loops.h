#pragma once

#include "runtime/kernels/windows/window.h"

// The innermost loops of the gradients of windows that keep channels apart, for float and double.
namespace graphd::kernels {

// One run of windows over dense images, which have a row of channels for each pixel.
template <class T>
struct BackwardSlide {
  const Window& window;
  const WindowRun& run;
  int64_t channels;
  const T* gradient;  // Of the output.
  const T* operand;   // The input or the filter, for a loop that needs one.
  T* sums;            // The gradient that the loop adds to.
};

template <class T>
struct GradientLoops {
  using Loop = void (*)(const BackwardSlide<T>&);

  Loop maximum;  // Goes to the first largest of each window of the input.
  Loop mean;
  // The filter is taps x channels.
  Loop depthwise_input;
  Loop depthwise_filter;
  Loop joined_depthwise_filter;  // For thin channels at a stride of 1. See thin_runs.h.
};

// Those of the best target that the processor has.
template <class T>
const GradientLoops<T>& BestGradientLoops();

}  // namespace graphd::kernels
