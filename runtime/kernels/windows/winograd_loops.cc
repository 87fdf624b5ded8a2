#include "runtime/kernels/windows/winograd_loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/windows/winograd_loops.cc"
#include <hwy/foreach_target.h>

#include "runtime/kernels/windows/finish-inl.h"

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {
namespace {

using winograd::kSide;
using winograd::Square;

// The polynomials are evaluated at 0, a, -a, b, -b and infinity. These are exact in binary, and
// round less than the usual 1 and 2.
constexpr double kA = 0.625;
constexpr double kB = 1.5;
constexpr double kAA = kA * kA;
constexpr double kBB = kB * kB;

constexpr hn::ScalableTag<float> kTag;
using Vector = hn::Vec<decltype(kTag)>;
using Line = Vector[kSide];

HWY_INLINE Vector Times(double factor, Vector x) { return hn::Set(kTag, factor) * x; }
HWY_INLINE Vector PlusTimes(Vector x, double factor, Vector y) {
  return hn::MulAdd(hn::Set(kTag, factor), y, x);
}

// The transforms along one axis. `put(i, value)` takes the results.
HWY_INLINE void Spread(const Line& d, auto put) {
  const Vector even_a = PlusTimes(d[4], -kBB, d[2]);
  const Vector odd_a = PlusTimes(d[3], -kBB, d[1]);
  const Vector even_b = PlusTimes(d[4], -kAA, d[2]);
  const Vector odd_b = PlusTimes(d[3], -kAA, d[1]);
  put(0, PlusTimes(PlusTimes(d[4], -kAA - kBB, d[2]), kAA * kBB, d[0]));
  put(1, PlusTimes(even_a, kA, odd_a));
  put(2, PlusTimes(even_a, -kA, odd_a));
  put(3, PlusTimes(even_b, kB, odd_b));
  put(4, PlusTimes(even_b, -kB, odd_b));
  put(5, PlusTimes(PlusTimes(d[5], -kAA - kBB, d[3]), kAA * kBB, d[1]));
}

// The divisors of the interpolation are here, where they cost least.
template <int kOutputs>
HWY_INLINE void Collect(const Line& m, auto put) {
  constexpr double kOfA = 1 / (2 * kAA * (kAA - kBB));
  constexpr double kOfB = 1 / (2 * kBB * (kBB - kAA));
  const Vector even_a = m[1] + m[2];
  const Vector odd_a = m[1] - m[2];
  const Vector even_b = m[3] + m[4];
  const Vector odd_b = m[3] - m[4];
  put(0, PlusTimes(PlusTimes(Times(1 / (kAA * kBB), m[0]), kOfA, even_a), kOfB, even_b));
  if constexpr (kOutputs == 2) {
    put(1, PlusTimes(PlusTimes(m[5], kOfA * kA, odd_a), kOfB * kB, odd_b));
  } else {
    put(1, PlusTimes(Times(kOfA * kA, odd_a), kOfB * kB, odd_b));
    put(2, PlusTimes(Times(kOfA * kAA, even_a), kOfB * kBB, even_b));
    put(3, PlusTimes(PlusTimes(m[5], kOfA * kAA * kA, odd_a), kOfB * kBB * kB, odd_b));
  }
}

// The polynomial with every `step`-th coefficient from `first` on.
template <int kTaps>
HWY_INLINE Vector ValueAt(double point, auto coefficient, int first = 0, int step = 1) {
  const int last = first + (kTaps - 1 - first) / step * step;
  Vector value = coefficient(last);
  HWY_UNROLL(8) for (int i = last - step; i >= 0; i -= step) {
    value = PlusTimes(coefficient(i), point, value);
  }
  return value;
}

template <int kTaps>
HWY_INLINE void Evaluate(const Vector (&g)[kTaps], auto put) {
  const auto tap = [&](int i) HWY_ATTR { return g[i]; };
  const auto put_pair = [&](int index, double point) HWY_ATTR {
    const Vector even = ValueAt<kTaps>(point * point, tap, 0, 2);
    const Vector odd = ValueAt<kTaps>(point * point, tap, 1, 2);
    put(index, PlusTimes(even, point, odd));
    put(index + 1, PlusTimes(even, -point, odd));
  };
  put(0, g[0]);
  put_pair(1, kA);
  put_pair(3, kB);
  put(5, g[kTaps - 1]);
}

HWY_INLINE bool Has(uint32_t bits, int index) { return HWY_LIKELY((bits >> index & 1) != 0); }

HWY_FLATTEN void InputLoop(const float* image, const Square& given, Matrix<float> points) {
  const Square square = given;
  ForEachOverlappingVector(kTag, square.channels, [&](int64_t channel) HWY_ATTR {
    Line between[kSide];
    HWY_UNROLL(8) for (int j = 0; j < kSide; ++j) {
      const uint32_t live = Has(square.live_columns, j) ? square.live_rows : 0;
      int64_t from = square.corner + j * square.channels + channel;
      Line column;
      HWY_UNROLL(8) for (int i = 0; i < kSide; ++i, Advance(from, square.line_stride)) {
        column[i] = Has(live, i) ? hn::LoadU(kTag, image + from) : hn::Zero(kTag);
      }
      Spread(column, [&](int i, Vector value) HWY_ATTR { between[i][j] = value; });
    }
    int64_t to = channel;
    HWY_UNROLL(8) for (const Line& row : between) {
      Spread(row, [&](int, Vector value) HWY_ATTR {
        hn::StoreU(value, kTag, points.data + to);
        Advance(to, points.row_stride);
      });
    }
  });
}

template <int kOutputs>
HWY_FLATTEN bool OutputLoop(Matrix<const float> points, const Square& given, Interval channels,
                            const Finish<float>& finish, float* image) {
  const Square square = given;
  Vector corners = hn::Zero(kTag);  // Between them, they depend on every point.
  ForEachVector(kTag, channels.count, [&](int64_t from, auto part) HWY_ATTR {
    const int64_t channel = channels.first + from;
    Line between[kOutputs];
    HWY_UNROLL(8) for (int i = 0; i < kSide; ++i) {
      Line row;
      HWY_UNROLL(8) for (int j = 0; j < kSide; ++j, Advance(from, points.row_stride)) {
        row[j] = hn::LoadU(kTag, points.data + from);
      }
      Collect<kOutputs>(row, [&](int x, Vector value) HWY_ATTR { between[x][i] = value; });
    }
    const Finisher finisher(finish, channel, part);
    HWY_UNROLL(8) for (int x = 0; x < kOutputs; ++x) {
      const uint32_t live = Has(square.live_columns, x) ? square.live_rows : 0;
      int64_t to = square.corner + x * square.channels + channel;
      Collect<kOutputs>(between[x], [&](int y, Vector value) HWY_ATTR {
        if (x % (kOutputs - 1) == 0 && y % (kOutputs - 1) == 0) corners += value;
        if (Has(live, y)) part.Store(finisher(value, to), kTag, image + to);
        Advance(to, square.line_stride);
      });
    }
  });
  return hn::AllTrue(kTag, hn::IsFinite(corners));
}

template <int kTaps>
HWY_FLATTEN void FilterLoop(const winograd::Taps& given, int row, Matrix<float> points,
                            int64_t channel_stride) {
  const winograd::Taps taps = given;
  const auto for_each_vector = [&](auto down_a_column) HWY_ATTR {
    for (int64_t k = 0; k < taps.channels; ++k) {
      for (int64_t v = 0; v < taps.count; ++v) {
        const float* from = taps.vectors[v];
        float* to = points.data + k * channel_stride;
        Advance(from, k * taps.channel_stride);
        Advance(to, v * hn::Lanes(kTag));
        Vector line[kTaps];
        HWY_UNROLL(8) for (int x = 0; x < kTaps; ++x) {
          line[x] = down_a_column([&](int y) HWY_ATTR {
            return hn::LoadU(kTag, from + (y * kTaps + x) * taps.tap_stride);
          });
        }
        Evaluate(line, [&](int j, Vector value)
                           HWY_ATTR { hn::StoreU(value, kTag, to + j * points.row_stride); });
      }
    }
  };
  if (row == 0 || row == kSide - 1) {
    const int y = row == 0 ? 0 : kTaps - 1;
    for_each_vector([&](auto tap) HWY_ATTR { return tap(y); });
  } else {
    const double point = (row < 3 ? kA : kB) * (row % 2 == 1 ? 1 : -1);
    for_each_vector([&](auto tap) HWY_ATTR { return ValueAt<kTaps>(point, tap); });
  }
}

template <int kTaps>
constexpr winograd::Loops kLoops{InputLoop, OutputLoop<winograd::OutputSide(kTaps)>,
                                 FilterLoop<kTaps>};

const winograd::Loops& WinogradLoops(int64_t side) { return side == 3 ? kLoops<3> : kLoops<5>; }

}  // namespace
}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphd::kernels {

HWY_EXPORT(WinogradLoops);

const winograd::Loops& winograd::BestLoops(int64_t filter_side) {
  return HWY_DYNAMIC_DISPATCH(WinogradLoops)(filter_side);
}

}  // namespace graphd::kernels
#endif
