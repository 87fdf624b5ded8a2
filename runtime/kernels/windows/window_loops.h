#pragma once

#include "runtime/kernels/products/gemm.h"
#include "runtime/kernels/windows/finish.h"
#include "runtime/kernels/windows/window.h"

// The innermost loops over windows, for float and double. An image here is a matrix with a row for
// each pixel, and vectors run along its channels.
namespace graphd::kernels {

// One run of windows, each of which makes a row of `to` from rows of `from`.
template <class T>
struct Slide {
  const Window& window;
  const WindowRun& run;
  int64_t channels;
  Matrix<const T> from;
  T* to;  // The run's first row. The others follow without gaps.
};

template <class T>
struct WindowLoops {
  // Adds a run's patches, each a row of taps x channels, to the image.
  void (*scatter_patches)(const Window&, const WindowRun&, int64_t channels, const T* patches,
                          Matrix<T> image);
  // The filter is taps x channels.
  void (*depthwise)(const Slide<T>&, Matrix<const T> filter, const Finish<T>&);
  void (*maximum)(const Slide<T>&);
  void (*sum)(const Slide<T>&, T divisor);
  // Both of the loops with a Finish leave out its activation.
  void (*finish)(const Finish<T>&, Matrix<T> y, const Region&);
  void (*activate)(const Activation&, Matrix<T> y, const Region&);
};

// Those of the best target that the processor has.
template <class T>
const WindowLoops<T>& BestWindowLoops();

template <class T>
void Activate(const Activation& activation, Matrix<T> y, const Region& region) {
  if (activation.kind != Activation::kNone) BestWindowLoops<T>().activate(activation, y, region);
}

template <class T>
void FinishInPlace(const Finish<T>& finish, Matrix<T> y, const Region& region) {
  BestWindowLoops<T>().finish(finish, y, region);
  Activate(finish.activation, y, region);
}

}  // namespace graphd::kernels
