#pragma once

#include "runtime/kernels/windows/finish.h"
#include "runtime/kernels/windows/window.h"

// Depthwise convolutions of the usual widths and strides, for float and double. Adjacent windows
// overlap, so a strip of them loads each vector of the input once for all that read it.
namespace graphd::kernels {

inline constexpr int kStripWindows = 8;

template <class T>
struct DepthwiseStrip {
  int64_t channels;
  int64_t windows;
  int64_t lines;  // Of taps, within the input.
  const T* input;
  int64_t from;  // Where the first of those starts, which may be in the padding.
  int64_t line_stride;
  uint32_t live_columns;  // A bit for each from there on that is no padding.
  const T* filter;        // From the first of the lines on.
  T* output;
  int64_t to;
  const Finish<T>* finish;
};

template <class T>
using DepthwiseLoop = void (*)(const DepthwiseStrip<T>&);

// Null if there is none for that last axis, or the channels fill no vector.
template <class T>
DepthwiseLoop<T> FindDepthwiseLoop(const WindowAxis& columns, int64_t channels);

}  // namespace graphd::kernels
