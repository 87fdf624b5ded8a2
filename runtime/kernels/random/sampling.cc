#include "runtime/kernels/random/sampling.h"

#include <cmath>
#include <limits>
#include <numeric>

#include "runtime/kernels/elementwise/map_loops.h"
#include "runtime/kernels/pacer.h"
#include "runtime/kernels/random/philox.h"

namespace graphd::kernels {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

// The first blocks of the streams of many samples. Most samples need no more, and made together
// they fill the vectors.
struct Openings {
  static constexpr int64_t kSamples = 32;
  static constexpr int64_t kBlocks = 2;

  // Block b of sample i is at index b * kSamples + i.
  Openings(RandomStream stream, std::span<const uint64_t> starts, bool with_normals) {
    alignas(Buffer::kAlignment) uint64_t positions[kBlocks * kSamples] = {};
    alignas(Buffer::kAlignment) uint64_t blocks[2 * kBlocks * kSamples];
    for (int64_t block = 0; block < kBlocks; ++block) {
      for (size_t i = 0; i < starts.size(); ++i)
        positions[block * kSamples + i] = starts[i] + block;
    }
    PhiloxBlocks(stream.key, stream.lane, positions, kBlocks * kSamples, blocks);
    BlocksToUniform(blocks, kBlocks * kSamples, uniforms);
    if (!with_normals) return;
    std::copy_n(uniforms, 2 * kSamples, normals);
    UniformToNormal(normals, kSamples);
  }

  alignas(Buffer::kAlignment) double uniforms[2 * kBlocks * kSamples];
  alignas(Buffer::kAlignment) double normals[2 * kSamples];  // Of the first blocks.
};

// Single numbers from a stream. A block makes two of one kind, and the second is taken first.
class Draws {
 public:
  Draws(RandomStream stream, const Openings& openings, int64_t sample)
      : stream_(stream), openings_(openings), sample_(sample) {}

  double Uniform() { return Take(spare_uniform_, /*normal=*/false); }
  double Normal() { return Take(spare_normal_, /*normal=*/true); }

 private:
  double Take(std::optional<double>& spare, bool normal) {
    if (spare) return *std::exchange(spare, std::nullopt);
    const double* pair = normal ? NextNormals() : NextUniforms();
    spare = pair[0];
    return pair[1];
  }

  const double* NextUniforms() {
    const int64_t block = taken_++;
    if (block < Openings::kBlocks)
      return openings_.uniforms + 2 * (block * Openings::kSamples + sample_);
    const int64_t in_batch = (block - Openings::kBlocks) % kPhiloxBatch;
    if (in_batch == 0) Refill(stream_.position + block);
    return uniforms_ + 2 * in_batch;
  }

  const double* NextNormals() {
    const double* pair = NextUniforms();
    if (taken_ == 1) return openings_.normals + 2 * sample_;
    std::fill(std::copy_n(pair, 2, normals_), std::end(normals_), 0);
    UniformToNormal(normals_, 1);
    return normals_;
  }

  void Refill(uint64_t position) {
    alignas(Buffer::kAlignment) uint64_t positions[kPhiloxBatch];
    alignas(Buffer::kAlignment) uint64_t blocks[2 * kPhiloxBatch];
    std::iota(positions, std::end(positions), position);
    PhiloxBlocks(stream_.key, stream_.lane, positions, kPhiloxBatch, blocks);
    BlocksToUniform(blocks, kPhiloxBatch, uniforms_);
  }

  alignas(Buffer::kAlignment) double uniforms_[2 * kPhiloxBatch];
  alignas(Buffer::kAlignment) double normals_[2 * kPhiloxBatch];
  const RandomStream stream_;
  const Openings& openings_;
  const int64_t sample_;
  int64_t taken_ = 0;
  std::optional<double> spare_uniform_, spare_normal_;
};

// Marsaglia and Tsang, "A simple method for generating gamma variables".
double DrawGamma(double alpha, Draws& draws) {
  if (!(alpha >= 0)) return kNan;
  if (alpha == 1) return -std::log(1 - draws.Uniform());
  const double d = alpha + (alpha < 1 ? 2.0 : -1.0) / 3;
  const double c = 1.0 / 3 / std::sqrt(d);
  while (true) {
    const double x = draws.Normal();
    const double root = 1 + c * x;
    if (root <= 0) continue;
    const double v = root * root * root;
    const double u = draws.Uniform();
    if (u < 1 - 0.0331 * (x * x) * (x * x) ||
        std::log(u) < 0.5 * x * x + d * (1 - v + std::log(v))) {
      return alpha < 1 ? d * v * std::pow(draws.Uniform(), 1 / alpha) : d * v;
    }
  }
}

// Hörmann, "The transformed rejection method for generating Poisson random variables".
double DrawLargePoisson(double rate, Draws& draws) {
  const double b = 0.931 + 2.53 * std::sqrt(rate);
  const double a = -0.059 + 0.02483 * b;
  while (true) {
    const double u = draws.Uniform() - 0.5;
    const double v = draws.Uniform();
    const double margin = 0.5 - std::abs(u);
    const double k = std::floor((2 * a / margin + b) * u + rate + 0.43);
    if (margin >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return k;
    if (k < 0 || (margin < 0.013 && v > margin)) continue;
    const double height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b);
    int sign = 0;
    if (std::log(height) <= k * std::log(rate) - rate - lgamma_r(k + 1, &sign)) return k;
  }
}

double DrawPoisson(double rate, Draws& draws) {
  if (rate < 0 || !std::isfinite(rate)) return rate > 0 ? rate : kNan;
  if (rate >= 10) return DrawLargePoisson(rate, draws);
  const double floor = std::exp(-rate);
  double events = 0;
  for (double product = draws.Uniform(); product > floor; product *= draws.Uniform()) ++events;
  return events;
}

}  // namespace

void FillSamples(Family family, const Tensor& parameters, RandomStream stream, Tensor& output,
                 const Workspace& workspace) {
  const auto draw = family == Family::kGamma ? DrawGamma : DrawPoisson;
  const int64_t kinds = parameters.size();
  const auto fill = [&](int64_t first, int64_t count) {
    uint64_t starts[Openings::kSamples];
    // The samples of one parameter have adjacent stretches of the stream.
    for (int64_t i = first; i < first + count; ++i) {
      starts[i - first] = stream.position + (i % kinds * (output.size() / kinds) + i / kinds) *
                                                kRandomPositionsPerElement;
    }
    const Openings openings(stream, std::span(starts, count), family == Family::kGamma);
    for (int64_t i = first; i < first + count; ++i) {
      RandomStream own = stream;
      own.position = starts[i - first];
      Draws draws(own, openings, i - first);
      output.mutable_data<double>()[i] = draw(parameters.data<double>()[i % kinds], draws);
    }
  };
  workspace.ForEachRange(output.size(), 30, Openings::kSamples, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; i += Openings::kSamples)
      fill(i, std::min(Openings::kSamples, end - i));
  });
}

void FillClasses(const Tensor& logits, RandomStream stream, Tensor& output,
                 const Workspace& workspace) {
  const int64_t classes = logits.dim(1);
  const int64_t samples = output.dim(1);
  const MapLoop exp = FindLoop(UnaryFn::kExp, DType::kFloat64);
  Tensor uniforms = Tensor::Allocate(DType::kFloat64, output.shape(), workspace.account());
  FillRandom(Distribution::kUniform, stream, uniforms, workspace);
  workspace.ForEachRange(
      output.dim(0), 3.0 * classes + 30.0 * samples, 1, [&](int64_t begin, int64_t end) {
        const Buffer scratch = workspace.Scratch(classes * static_cast<int64_t>(sizeof(double)));
        Pacer pacer(workspace);
        const std::span totals(scratch.as<double>(), classes);
        for (int64_t row = begin; row < end; ++row) {
          const std::span own(logits.data<double>() + row * classes, classes);
          double largest = std::numeric_limits<double>::lowest();
          for (const double logit : own)
            largest = std::isfinite(logit) ? std::max(largest, logit) : largest;
          ForEachStretch(classes, workspace, [&](int64_t first, int64_t last) {
            for (int64_t i = first; i < last; ++i)
              totals[i] = std::isfinite(own[i]) ? own[i] - largest : -kInfinity;
            exp(&totals[first], &totals[first], last - first);
            double* const from = &totals[std::max<int64_t>(first - 1, 0)];
            std::partial_sum(from, totals.data() + last, from);
          });
          for (int64_t i = row * samples; i < (row + 1) * samples; ++i, pacer.Step()) {
            output.mutable_data<int64_t>()[i] =
                std::ranges::upper_bound(totals, uniforms.data<double>()[i] * totals.back()) -
                totals.begin();
          }
        }
      });
}

Tensor RandomPermutation(int64_t count, RandomStream stream, const Workspace& workspace) {
  Require(count <= std::numeric_limits<uint32_t>::max(), kBadSize, "cannot shuffle {} rows", count);
  Tensor bits = Tensor::Allocate(DType::kUInt32, {count}, workspace.account());
  FillRandomIntegers(0, 0, stream, bits, workspace);
  Tensor permutation = Tensor::Allocate(DType::kInt64, {count}, workspace.account());
  auto* order = permutation.mutable_data<int64_t>();
  Pacer pacer(workspace);
  for (int64_t i = 0; i < count; ++i, pacer.Step()) order[i] = i;
  for (int64_t i = 0; i < count - 1; ++i, pacer.Step())
    std::swap(order[i], order[i + bits.data<uint32_t>()[i] % static_cast<uint32_t>(count - i)]);
  return permutation;
}

}  // namespace graphd::kernels
