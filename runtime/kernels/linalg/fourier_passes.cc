#include "runtime/kernels/linalg/fourier_passes.h"

#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/linalg/fourier_passes.cc"
#include <hwy/foreach_target.h>

#include "runtime/kernels/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {
namespace {

// Stockham's passes need no reordering. Each joins `radix` transforms of length `done` into one.
template <class D>
HWY_INLINE void PassWith(D d, std::span<const std::complex<double>> roots, int64_t done,
                         int64_t radix, Signals from, Signals to, const Workspace& workspace) {
  constexpr int64_t kOutputsBetweenChecks = 1 << 12;
  const int64_t length = std::ssize(roots);
  const int64_t left = length / done / radix;
  const int64_t run = left * from.count;
  for (int64_t k = 0, source = 0; k < done * radix; ++k) {
    if (k % kOutputsBetweenChecks == 0) workspace.CheckCancelled();
    ForEachVector(d, run, [&](int64_t i, auto part) HWY_ATTR {
      auto real = part.Load(d, from.real + source + i);
      auto imaginary = part.Load(d, from.imaginary + source + i);
      for (int64_t term = 1, angle = 0; term < radix; ++term) {
        angle += k * left;
        if (angle >= length) angle -= length;
        const auto cos = hn::Set(d, roots[angle].real());
        const auto sin = hn::Set(d, roots[angle].imag());
        const auto x = part.Load(d, from.real + source + term * run + i);
        const auto y = part.Load(d, from.imaginary + source + term * run + i);
        real += hn::MulSub(x, cos, y * sin);
        imaginary += hn::MulAdd(x, sin, y * cos);
      }
      part.Store(real, d, to.real + k * run + i);
      part.Store(imaginary, d, to.imaginary + k * run + i);
    });
    source += radix * run;
    if (source == length * from.count) source = 0;
  }
}

HWY_FLATTEN void Pass(std::span<const std::complex<double>> roots, int64_t done, int64_t radix,
                      Signals from, Signals to, const Workspace& workspace) {
  if (done * radix == std::ssize(roots) * from.count) {
    return PassWith(hn::CappedTag<double, 1>(), roots, done, radix, from, to, workspace);
  }
  PassWith(hn::ScalableTag<double>(), roots, done, radix, from, to, workspace);
}

}  // namespace
}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphd::kernels {

HWY_EXPORT(Pass);

namespace {

// Four saves a pass over two twos.
int64_t NextRadix(int64_t n) {
  if (n % 4 == 0) return 4;
  for (int64_t factor = 2; factor * factor <= n; ++factor) {
    if (n % factor == 0) return factor;
  }
  return n;
}

}  // namespace

int64_t SumOfRadices(int64_t length) {
  if (length == 1) return 0;
  const int64_t radix = NextRadix(length);
  return radix + SumOfRadices(length / radix);
}

void TransformInPasses(std::span<const std::complex<double>> roots, Signals& signals,
                       Signals& spare, const Workspace& workspace) {
  for (int64_t done = 1; done < std::ssize(roots);) {
    const int64_t radix = NextRadix(std::ssize(roots) / done);
    HWY_DYNAMIC_DISPATCH(Pass)(roots, done, radix, signals, spare, workspace);
    std::swap(signals, spare);
    done *= radix;
  }
}

}  // namespace graphd::kernels
#endif
