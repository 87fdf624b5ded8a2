#include "runtime/kernels/linalg/fourier.h"

#include <algorithm>
#include <bit>
#include <numbers>

#include "runtime/kernels/linalg/fourier_passes.h"

namespace graphd::kernels {
namespace {

using Complex = std::complex<double>;

// As many as the widest vector holds.
constexpr int64_t kSignalsAbreast = 8;

// The standard product takes a slow path to rescue infinities.
Complex Times(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

// Numbers on the unit circle.
class Turns {
 public:
  template <class Angle>
  Turns(int64_t count, const Workspace& workspace, Angle angle)
      : buffer_(workspace.Scratch(count * sizeof(Complex))), values_(buffer_.as<Complex>(), count) {
    workspace.ForEachRange(count, 20, 1, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) values_[i] = std::polar(1.0, angle(i));
    });
  }

  std::span<const Complex> values() const { return values_; }

 private:
  const Buffer buffer_;
  const std::span<Complex> values_;
};

// Room to transform some signals in.
class Batch {
 public:
  Batch(std::span<const Complex> roots, int64_t count, const Workspace& workspace)
      : roots_(roots),
        workspace_(workspace),
        buffer_(workspace.Scratch(4 * roots.size() * count * sizeof(double))) {
    const auto array = [&](int index) {
      return buffer_.as<double>() + index * roots.size() * count;
    };
    signals_ = {array(0), array(1), count};
    spare_ = {array(2), array(3), count};
  }

  Complex Get(int64_t sample, int64_t signal) const {
    const int64_t at = sample * signals_.count + signal;
    return {signals_.real[at], signals_.imaginary[at]};
  }

  // Sets every sample to `value(sample, signal)`, and transforms them.
  template <class Value>
  void Transform(Value value) {
    const Signals to = signals_;
    for (int64_t sample = 0, at = 0; sample < std::ssize(roots_); ++sample) {
      for (int64_t signal = 0; signal < to.count; ++signal, ++at) {
        const Complex z = value(sample, signal);
        to.real[at] = z.real();
        to.imaginary[at] = z.imag();
      }
    }
    TransformInPasses(roots_, signals_, spare_, workspace_);
  }

 private:
  const std::span<const Complex> roots_;
  const Workspace& workspace_;
  const Buffer buffer_;
  Signals signals_;
  Signals spare_;
};

// Passes over a length with a large prime factor would take quadratic time. Bluestein's way makes
// its transform a convolution with a chirp, which passes over a power of two work out.
template <class T>
void Transform(const std::complex<T>* input, int64_t rows, int64_t length, bool inverse,
               std::complex<T>* output, const Workspace& workspace) {
  const auto padded = static_cast<int64_t>(std::bit_ceil<uint64_t>(2 * length));
  const bool by_chirp = length * SumOfRadices(length) > 3 * padded * SumOfRadices(padded);
  const int64_t size = by_chirp ? padded : length;
  const double half_turn = inverse ? std::numbers::pi : -std::numbers::pi;
  const Turns roots(size, workspace, [&](int64_t i) {
    return 2 * half_turn * static_cast<double>(i) / static_cast<double>(size);
  });
  const Turns chirps(by_chirp ? length : 0, workspace, [&](__int128_t i) {
    return half_turn * static_cast<double>(i * i % (2 * __int128_t{length})) /
           static_cast<double>(length);
  });
  const std::span<const Complex> chirp = chirps.values();
  Batch filter(roots.values(), by_chirp ? 1 : 0, workspace);
  if (by_chirp) {
    filter.Transform([&](int64_t i, int64_t) {
      const int64_t distance = std::min(i, size - i);
      return distance < length ? std::conj(chirp[distance]) / static_cast<double>(size) : 0;
    });
  }
  const double scale = inverse ? 1.0 / static_cast<double>(length) : 1.0;

  const auto transform_some = [&](int64_t first, int64_t count) {
    Batch batch(roots.values(), count, workspace);
    const auto given = [&](int64_t i, int64_t row) {
      return Complex(input[(first + row) * length + i]);
    };
    if (by_chirp) {
      batch.Transform(
          [&](int64_t i, int64_t row) { return i < length ? Times(given(i, row), chirp[i]) : 0; });
      // The conjugates turn the transform into its inverse.
      batch.Transform([&](int64_t i, int64_t row) {
        return std::conj(Times(batch.Get(i, row), filter.Get(i, 0)));
      });
    } else {
      batch.Transform(given);
    }
    for (int64_t row = 0; row < count; ++row) {
      for (int64_t i = 0; i < length; ++i) {
        const Complex z =
            by_chirp ? Times(std::conj(batch.Get(i, row)), chirp[i]) : batch.Get(i, row);
        output[(first + row) * length + i] = std::complex<T>(z * scale);
      }
    }
  };
  // Long signals fill the vectors by themselves in all but their last passes.
  const int64_t abreast = size > (1 << 14) ? 1 : kSignalsAbreast;
  workspace.ForEachRange(rows, 5.0 * size, abreast, [&](int64_t begin, int64_t end) {
    for (int64_t first = begin; first < end; first += abreast)
      transform_some(first, std::min(abreast, end - first));
  });
}

}  // namespace

void Fourier(const Tensor& input, bool inverse, Tensor& output, const Workspace& workspace) {
  const int64_t length = input.dim(input.rank() - 2);
  Dispatch<float, double>(input.dtype(), [&]<class T>(T) {
    Transform(input.data<std::complex<T>>(), input.size() / length / 2, length, inverse,
              output.mutable_data<std::complex<T>>(), workspace);
  });
}

}  // namespace graphd::kernels
