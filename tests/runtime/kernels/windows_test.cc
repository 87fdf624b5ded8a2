#include <algorithm>
#include <cmath>

#include "runtime/kernels/movement/channels.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/windows/convolution.h"
#include "runtime/kernels/windows/pooling.h"
#include "runtime/kernels/windows/winograd.h"
#include "tests/support/numbers.h"
#include "tests/support/vector_targets.h"

namespace graphd::kernels {
namespace {

constexpr int64_t kImages = 2;

struct Layer {
  Window window;
  int64_t groups;
  int64_t inputs;  // Channels in each group.
  int64_t outputs;

  Shape Image(int64_t WindowAxis::*extent, int64_t channels) const {
    return {kImages, window.axes[1].*extent, window.axes[2].*extent, groups * channels};
  }
  Shape InputShape() const { return Image(&WindowAxis::input, inputs); }
  Shape OutputShape() const { return Image(&WindowAxis::output, outputs); }
  Shape FilterShape() const {
    return {groups * outputs, inputs, window.axes[1].size, window.axes[2].size};
  }
};

WindowAxis Axis(int64_t input, int64_t size, int64_t pad, int64_t stride = 1,
                int64_t dilation = 1) {
  const int64_t output = (input + 2 * pad - (size - 1) * dilation - 1) / stride + 1;
  return {input, output, size, stride, dilation, pad, pad};
}

Window Plane(WindowAxis rows, WindowAxis columns) { return {{WindowAxis(), rows, columns}}; }

const Layer kDepthwise[] = {
    {Plane(Axis(3, 2, 1), Axis(301, 4, 2)), 1, 1, 1},
    {Plane(Axis(4, 3, 1), Axis(97, 3, 1, 1, 2)), 7, 1, 1},
    {Plane(Axis(2, 2, 0), Axis(270, 2, 0, 3)), 2, 1, 1},
    {Plane(Axis(5, 3, 1), Axis(14, 3, 1)), 37, 1, 1},
    {Plane(Axis(9, 2, 1, 2, 3), Axis(23, 5, 2, 2)), 3, 1, 1},
    {Plane(Axis(6, 3, 1, 2), Axis(19, 3, 1, 2)), 16, 1, 1},
    {Plane(Axis(3, 5, 2), Axis(21, 5, 2, 2)), 20, 1, 1},
    {Plane(Axis(3, 1, 0), Axis(10, 7, 3)), 16, 1, 1},
};
const Layer kGeneral[] = {
    {Plane(Axis(7, 1, 0), Axis(5, 1, 0)), 1, 19, 101},
    {Plane(Axis(7, 1, 0), Axis(5, 1, 0)), 3, 5, 2},
    {Plane(Axis(15, 5, 2, 2), Axis(13, 7, 3, 2)), 1, 3, 17},
    {Plane(Axis(6, 2, 4, 1, 2), Axis(9, 3, 0, 3, 2)), 2, 9, 5},
    {Plane(Axis(4, 2, 3, 1, 2), Axis(9, 5, 7)), 17, 1, 1},
    {Plane(Axis(4, 3, 1), Axis(5, 3, 1)), 9, 1, 2},
    {Plane(Axis(5, 2, 0, 2), Axis(7, 3, 0, 2)), 2, 2, 3},
    // The windows leave gaps; the filter is several blocks deep.
    {Plane(Axis(9, 2, 40, 30, 3), Axis(8, 3, 20, 1, 19)), 1, 11, 4},
    {Plane(Axis(2, 1, 0), Axis(3, 2, 0)), 1, 530, 18},
};
const Layer kWinograd[] = {
    {Plane(Axis(7, 3, 1), Axis(13, 3, 0)), 1, 40, 136},
    {Plane(Axis(7, 3, 1), Axis(8, 3, 1)), 1, 72, 72},
    {Plane(Axis(9, 3, 1), Axis(135, 3, 1)), 1, 16, 24},
    {Plane(Axis(13, 5, 2), Axis(19, 5, 1)), 1, 24, 16},
};

// Calls `visit(input pixel, tap, output pixel)` wherever a tap lies within the input.
void ForEachTerm(const Window& window, auto visit) {
  const WindowAxis& rows = window.axes[1];
  const WindowAxis& columns = window.axes[2];
  for (int64_t pixel = 0; pixel < kImages * window.outputs(); ++pixel) {
    for (int64_t tap = 0; tap < window.taps(); ++tap) {
      const int64_t y = pixel / columns.output % rows.output * rows.stride - rows.pad_before +
                        tap / columns.size * rows.dilation;
      const int64_t x = pixel % columns.output * columns.stride - columns.pad_before +
                        tap % columns.size * columns.dilation;
      if (y < 0 || y >= rows.input || x < 0 || x >= columns.input) continue;
      visit((pixel / window.outputs() * rows.input + y) * columns.input + x, tap, pixel);
    }
  }
}

// The same with the positions of elements in the input, the filter and the output.
void ForEachProduct(const Layer& layer, auto visit) {
  const int64_t taps = layer.window.taps();
  ForEachTerm(layer.window, [&](int64_t from, int64_t tap, int64_t to) {
    for (int64_t f = 0; f < layer.groups * layer.outputs; ++f) {
      for (int64_t c = 0; c < layer.inputs; ++c) {
        visit((from * layer.groups + f / layer.outputs) * layer.inputs + c,
              (f * layer.inputs + c) * taps + tap, to * layer.groups * layer.outputs + f);
      }
    }
  });
}

template <class T>
Tensor RandomConstant(const Shape& shape) {
  static std::mt19937_64 random(1);
  return Tensor::Of(shape, testing::ValuesBetween<T>(-1, 1, shape.num_elements(), random)).Frozen();
}

template <class T>
void CheckOnEachTarget(const Shape& shape, const std::vector<double>& expected, auto kernel) {
  static ThreadPool pool(2);
  INFO(ToString(shape));
  testing::ForEachVectorTarget([&] {
    Tensor output = RandomConstant<T>(shape);
    kernel(output, Workspace(UnlimitedAccount(), &pool));
    CHECK(std::ranges::equal(output.values<T>(), expected, [](double actual, double exact) {
      return std::abs(actual - exact) <= 1000 * std::numeric_limits<T>::epsilon();
    }));
  });
}

template <class T>
void CheckConvolution(const Layer& layer) {
  const int64_t channels = layer.groups * layer.outputs;
  const Tensor input = RandomConstant<T>(layer.InputShape());
  const Tensor filter = RandomConstant<T>(layer.FilterShape());
  const Tensor scale = RandomConstant<T>({channels});
  const Tensor shift = RandomConstant<T>({channels});
  const Tensor other = RandomConstant<T>(layer.OutputShape());
  const T *x = input.data<T>(), *weights = filter.data<T>(), *y = other.data<T>();
  std::vector<double> forward(other.size());
  std::vector<double> backward(input.size());
  ForEachProduct(layer, [&](int64_t from, int64_t weight, int64_t to) {
    forward[to] += double{x[from]} * weights[weight];
    backward[from] += double{y[to]} * weights[weight];
  });
  for (int64_t i = 0; i < other.size(); ++i) {
    const double affine =
        forward[i] * scale.data<T>()[i % channels] + shift.data<T>()[i % channels];
    forward[i] = std::clamp(affine + y[i], -2.0, 3.0);
    if (forward[i] < 0) forward[i] /= 2;
  }
  const Tensor planar = ChannelsLast(Dense(ChannelsFirst(input), Workspace()));
  const ConvolutionSteps steps{&scale, &shift, &other, -2, 3, {Activation::kLeakyRelu, 0.5}};
  for (const Tensor& image : {input, planar}) {
    CheckOnEachTarget<T>(other.shape(), forward, [&](Tensor& output, const Workspace& workspace) {
      Convolve(image, filter, layer.window, steps, output, workspace);
    });
  }
  CheckOnEachTarget<T>(input.shape(), backward, [&](Tensor& output, const Workspace& workspace) {
    ConvolveTransposed(other, filter, layer.window, output, workspace);
  });
}

TEMPLATE_TEST_CASE("Convolutions and their adjoints match a plain loop", "", float, double) {
  for (const Layer& layer : kDepthwise) CheckConvolution<TestType>(layer);
  for (const Layer& layer : kGeneral) CheckConvolution<TestType>(layer);
}

TEST_CASE("Convolutions by Winograd's method match a plain loop") {
  for (const Layer& layer : kWinograd) {
    const Tensor matrix =
        RandomConstant<float>({layer.window.taps() * layer.inputs, layer.outputs});
    REQUIRE(
        SuitsWinograd({matrix, matrix.dim(0), matrix.dim(1), Workspace()}, layer.window, kImages));
    CheckConvolution<float>(layer);
  }
}

TEMPLATE_TEST_CASE("Pooling matches a plain loop", "", float, double) {
  for (const Layer& layer : kDepthwise) {
    const Tensor input = RandomConstant<TestType>(layer.InputShape());
    std::vector<double> sums(layer.OutputShape().num_elements());
    std::vector<double> maxima(sums.size(), -1);
    ForEachProduct(layer, [&](int64_t from, int64_t, int64_t to) {
      sums[to] += input.data<TestType>()[from];
      maxima[to] = std::max<double>(maxima[to], input.data<TestType>()[from]);
    });
    for (const Pooling pooling : {Pooling::kSum, Pooling::kMax}) {
      CheckOnEachTarget<TestType>(layer.OutputShape(), pooling == Pooling::kSum ? sums : maxima,
                                  [&](Tensor& output, const Workspace& workspace) {
                                    Pool(pooling, input, layer.window, output, workspace);
                                  });
    }
  }
}

}  // namespace
}  // namespace graphd::kernels
