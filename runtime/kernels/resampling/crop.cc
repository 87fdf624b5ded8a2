#include "runtime/kernels/resampling/crop.h"

#include <array>
#include <cmath>

namespace graphd::kernels {
namespace {

// Where one position of a crop lies along an axis of its image.
struct Sample {
  Sample(float begin, float end, int64_t extent, int64_t position, int64_t count, bool nearest) {
    const auto last = static_cast<float>(extent - 1);
    const auto steps = static_cast<float>(count - 1);
    along = count > 1 ? static_cast<float>(position) / steps : 0.5F;
    const float at =
        count > 1 ? begin * last + static_cast<float>(position) * ((end - begin) * last / steps)
                  : 0.5F * (begin + end) * last;
    inside = at >= 0 && at <= last;
    if (!inside) return;
    low = std::min(static_cast<int64_t>(nearest ? std::round(at) : at), extent - 1);
    high = nearest ? low : std::min(static_cast<int64_t>(std::ceil(at)), extent - 1);
    fraction = nearest ? 0 : at - std::floor(at);
  }

  bool inside;
  float along;  // From 0 to 1 in the box.
  int64_t low = 0;
  int64_t high = 0;
  float fraction = 0;
};

struct CropPixel {
  bool inside() const { return y.inside && x.inside; }

  int64_t box;
  int64_t offset;  // In the crops.
  Sample y;
  Sample x;
  std::array<int64_t, 4> corners;  // Offsets in the images, in row-major order.
};

template <class Visitor>
void ForEachPixel(const Crops& crops, const Shape& images, const Shape& cut,
                  const Workspace& workspace, Visitor visit) {
  const double nanoseconds = cut[2] * (10.0 + cut[3]);
  workspace.ForEachRange(cut[0] * cut[1], nanoseconds, 1, [&](int64_t line, int64_t end) {
    for (; line < end; ++line) {
      const int64_t box = line / cut[1];
      const float* const edges = crops.boxes.data<float>() + 4 * box;
      const Sample y(edges[0], edges[2], images[1], line % cut[1], cut[1], crops.nearest);
      const auto at = [&](int64_t row, int64_t column) {
        return ((crops.owners.data()[box] * images[1] + row) * images[2] + column) * images[3];
      };
      for (int64_t column = 0; column < cut[2]; ++column) {
        const Sample x(edges[1], edges[3], images[2], column, cut[2], crops.nearest);
        visit(CropPixel{
            box,
            (line * cut[2] + column) * cut[3],
            y,
            x,
            {at(y.low, x.low), at(y.low, x.high), at(y.high, x.low), at(y.high, x.high)}});
      }
    }
  });
}

float Mix(float a, float b, float fraction) { return a + (b - a) * fraction; }

}  // namespace

void Crops::Cut(const Tensor& images, float outside, Tensor& crops,
                const Workspace& workspace) const {
  const int64_t channels = images.dim(3);
  ForEachPixel(*this, images.shape(), crops.shape(), workspace, [&](const CropPixel& pixel) {
    float* __restrict const to = crops.mutable_data<float>() + pixel.offset;
    const float* const from = images.data<float>();
    const auto [a, b, c, d] = pixel.corners;
    if (!pixel.inside()) {
      std::fill_n(to, channels, outside);
    } else if (nearest) {
      std::copy_n(from + a, channels, to);
    } else {
      for (int64_t i = 0; i < channels; ++i) {
        to[i] = Mix(Mix(from[a + i], from[b + i], pixel.x.fraction),
                    Mix(from[c + i], from[d + i], pixel.x.fraction), pixel.y.fraction);
      }
    }
  });
}

void Crops::ImageGradient(const Tensor& gradient, Tensor& sums, const Workspace& workspace) const {
  const int64_t channels = sums.dim(3);
  ForEachPixel(
      *this, sums.shape(), gradient.shape(), workspace.Serial(), [&](const CropPixel& pixel) {
        if (!pixel.inside()) return;
        const float* const from = gradient.data<float>() + pixel.offset;
        for (int corner = 0; corner < (nearest ? 1 : 4); ++corner) {
          const float weight = (corner / 2 == 1 ? pixel.y.fraction : 1 - pixel.y.fraction) *
                               (corner % 2 == 1 ? pixel.x.fraction : 1 - pixel.x.fraction);
          float* const to = sums.mutable_data<float>() + pixel.corners[corner];
          for (int64_t i = 0; i < channels; ++i) to[i] += weight * from[i];
        }
      });
}

void Crops::BoxGradient(const Tensor& gradient, const Tensor& images, Tensor& sums,
                        const Workspace& workspace) const {
  const float* const from = images.data<float>();
  ForEachPixel(
      *this, images.shape(), gradient.shape(), workspace.Serial(), [&](const CropPixel& pixel) {
        if (!pixel.inside()) return;
        const auto [a, b, c, d] = pixel.corners;
        float down = 0;
        float across = 0;
        for (int64_t i = 0; i < images.dim(3); ++i) {
          const float weight = gradient.data<float>()[pixel.offset + i];
          down +=
              weight * Mix(from[c + i] - from[a + i], from[d + i] - from[b + i], pixel.x.fraction);
          across +=
              weight * Mix(from[b + i] - from[a + i], from[d + i] - from[c + i], pixel.y.fraction);
        }
        down *= static_cast<float>(images.dim(1) - 1);
        across *= static_cast<float>(images.dim(2) - 1);
        float* const edges = sums.mutable_data<float>() + 4 * pixel.box;
        edges[0] += down * (1 - pixel.y.along);
        edges[1] += across * (1 - pixel.x.along);
        edges[2] += down * pixel.y.along;
        edges[3] += across * pixel.x.along;
      });
}

}  // namespace graphd::kernels
