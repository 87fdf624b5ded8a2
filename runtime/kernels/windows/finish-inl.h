// The part of a Finish that is short enough to happen in registers: all but the activation.

#if defined(GRAPHD_KERNELS_FINISH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef GRAPHD_KERNELS_FINISH_INL_H_
#undef GRAPHD_KERNELS_FINISH_INL_H_
#else
#define GRAPHD_KERNELS_FINISH_INL_H_
#endif

#include <algorithm>

#include "runtime/kernels/elementwise/vector_math-inl.h"
#include "runtime/kernels/products/gemm.h"
#include "runtime/kernels/vector_loops-inl.h"
#include "runtime/kernels/windows/finish.h"

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {

// Keeps GCC from working out every value of a running offset beforehand, and spilling them.
HWY_INLINE void Advance(auto& position, int64_t step) {
  position += step;
  asm("" : "+r"(position));
}

// Finishes one vector of channels, at any pixel.
template <class T, class Part>
class Finisher {
 public:
  using D = hn::ScalableTag<T>;
  using V = hn::Vec<D>;

  HWY_INLINE Finisher(const Finish<T>& finish, int64_t channel, Part part)
      : scale_(finish.scale ? part.Load(D(), finish.scale + channel) : hn::Set(D(), 1)),
        shift_(finish.scale ? part.Load(D(), finish.shift + channel) : hn::Set(D(), T{-0.0})),
        low_(hn::Set(D(), finish.low)),
        high_(hn::Set(D(), finish.high)),
        residual_(finish.residual),
        part_(part) {}

  // `offset` is that of the result in its image.
  HWY_INLINE V operator()(V x, int64_t offset) const {
    x = hn::MulAdd(x, scale_, shift_);
    return Clamped(residual_ != nullptr ? x + part_.Load(D(), residual_ + offset) : x);
  }

  // Finishes and stores the first `count` of some adjacent pixels.
  template <int kCount>
  HWY_INLINE void Store(const V (&sums)[kCount], int64_t count, Matrix<T> image,
                        int64_t offset) const {
    if (HWY_LIKELY(count >= kCount - 1 && residual_ == nullptr)) {
      T* to = image.data + offset;
      HWY_UNROLL(8) for (int i = 0; i < kCount; ++i, Advance(to, image.row_stride)) {
        if (i == kCount - 1 && count < kCount) return;
        part_.Store(Clamped(hn::MulAdd(sums[i], scale_, shift_)), D(), to);
      }
      return;
    }
    HWY_UNROLL(8) for (int i = 0; i < kCount; ++i, Advance(offset, image.row_stride)) {
      if (i >= count) return;
      part_.Store((*this)(sums[i], offset), D(), image.data + offset);
    }
  }

 private:
  HWY_INLINE V Clamped(V x) const { return AtMost(AtLeast(x, low_), high_); }

  const V scale_;
  const V shift_;
  const V low_;
  const V high_;
  const T* const residual_;
  const Part part_;
};

// Calls `body(offset)` for whole vectors that cover a run of at least one. The last may overlap.
template <class D>
HWY_INLINE void ForEachOverlappingVector(D, int64_t count, auto body) {
  for (int64_t i = 0; i < count; i += kLanes<D>) body(std::min(i, count - kLanes<D>));
}

}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
