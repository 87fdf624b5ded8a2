#include "runtime/kernels/linalg/fourier.h"

#include <complex>
#include <numbers>

#include "runtime/kernels/elementwise/cast.h"

namespace graphd::kernels {
namespace {

using Complex = std::complex<double>;

// The standard product takes a slow path to rescue infinities.
Complex Times(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

// Four saves a pass over two twos.
int64_t NextRadix(int64_t n) {
  if (n % 4 == 0) return 4;
  for (int64_t factor = 2; factor * factor <= n; ++factor) {
    if (n % factor == 0) return factor;
  }
  return n;
}

// Stockham's passes go back and forth between two buffers, and need no reordering. Each joins
// `radix` transforms of length `done` into one. The cost is the length times the sum of its
// factors.
void Pass(std::span<const Complex> roots, int64_t done, int64_t radix, const Complex* from,
          Complex* to, const Workspace& workspace) {
  constexpr int64_t kOutputsBetweenChecks = 256;
  const int64_t length = std::ssize(roots);
  const int64_t left = length / done / radix;
  for (int64_t k = 0, source = 0; k < done * radix; ++k) {
    if (k % kOutputsBetweenChecks == kOutputsBetweenChecks - 1) workspace.CheckCancelled();
    Complex* sums = to + k * left;
    std::copy_n(from + source, left, sums);
    for (int64_t part = 1, angle = 0; part < radix; ++part) {
      angle += k * left;
      if (angle >= length) angle -= length;
      const Complex root = roots[angle];
      const Complex* terms = from + source + part * left;
      for (int64_t i = 0; i < left; ++i) sums[i] += Times(terms[i], root);
    }
    source += radix * left;
    if (source == length) source = 0;
  }
}

// Returns whichever of the two buffers holds the result.
Complex* Transform(std::span<const Complex> roots, Complex* values, Complex* spare,
                   const Workspace& workspace) {
  for (int64_t done = 1; done < std::ssize(roots);) {
    const int64_t radix = NextRadix(std::ssize(roots) / done);
    Pass(roots, done, radix, values, spare, workspace);
    std::swap(values, spare);
    done *= radix;
  }
  return values;
}

}  // namespace

void Fourier(const Tensor& input, bool inverse, Tensor& output, const Workspace& workspace) {
  const int64_t length = input.dim(input.rank() - 2);
  const auto bytes = length * static_cast<int64_t>(sizeof(Complex));
  const Buffer table = workspace.Scratch(bytes);
  const std::span roots(table.as<Complex>(), length);
  const double step = (inverse ? 2 : -2) * std::numbers::pi / static_cast<double>(length);
  workspace.ForEachRange(length, 20, 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) roots[i] = std::polar(1.0, step * static_cast<double>(i));
  });
  const double scale = inverse ? 1.0 / static_cast<double>(length) : 1.0;
  Dispatch<float, double>(input.dtype(), [&]<class T>(T) {
    const auto transform_rows = [&](int64_t begin, int64_t end) {
      const Buffer buffers = workspace.Scratch(2 * bytes);
      auto* values = buffers.as<Complex>();
      for (int64_t row = begin; row < end; ++row) {
        std::copy_n(input.data<std::complex<T>>() + row * length, length, values);
        const Complex* result = Transform(roots, values, values + length, workspace);
        std::transform(result, result + length,
                       output.mutable_data<std::complex<T>>() + row * length,
                       [&](Complex z) { return std::complex<T>(z * scale); });
      }
    };
    workspace.ForEachRange(input.size() / length / 2, 20.0 * length, 1, transform_rows);
  });
}

}  // namespace graphd::kernels
