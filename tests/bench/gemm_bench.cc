// Float MatMul on one core against OpenBLAS, oneDNN, Eigen and the core's peak, all in one run.
// Usage: gemm_bench [M K N]...

#include <cblas.h>
#include <dnnl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/products/matmul.h"
#include "tests/bench/native.h"

namespace graphd::bench {
namespace {

constexpr int kRounds = 21;
constexpr double kTurnSeconds = 0.001;
constexpr double kTargetRatio = 1.0;
constexpr double kTargetShareOfPeak = 0.9;
constexpr int kPeakFromRows = 32;

struct Size {
  int m;
  int k;
  int n;
};

const std::vector<Size> kSizes = {
    {1, 768, 3072},  {2, 768, 3072},   {4, 768, 3072},    {8, 768, 3072},   {16, 384, 1536},
    {32, 384, 1536}, {64, 768, 768},   {128, 384, 1536},  {128, 1536, 384}, {197, 333, 1000},
    {256, 256, 256}, {512, 768, 3072}, {1024, 1024, 1024}};

struct Contender {
  std::string name;
  std::function<void()> run;
  double operations;
  double gigaflops = 0;
};

// The peers read their settings as they load, so the program starts again with the best ones.
// OpenBLAS takes a processor that is newer than itself for one without AVX.
void RestartWithPeerSettings(char** argv) {
  constexpr const char* kMark = "GRAPHD_BENCH_RESTARTED";
  if (std::getenv(kMark) != nullptr) return;
  setenv(kMark, "1", 1);
  setenv("OMP_NUM_THREADS", "1", 1);
  setenv("OPENBLAS_NUM_THREADS", "1", 1);
  unsetenv("OPENBLAS_L2_SIZE");
  unsetenv("OPENBLAS_CORETYPE");
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) {
    setenv("OPENBLAS_CORETYPE", __builtin_cpu_supports("avx512vl") ? "SkylakeX" : "Haswell", 1);
  }
#endif
  execv("/proc/self/exe", argv);
  Fail(kInternal, "cannot start again");
}

Tensor RandomMatrix(int rows, int columns) {
  static std::mt19937 random(1);
  std::uniform_real_distribution<float> uniform(-1, 1);
  Tensor matrix = Tensor::Allocate(DType::kFloat32, {rows, columns});
  std::generate_n(matrix.mutable_data<float>(), matrix.size(), [&] { return uniform(random); });
  return matrix;
}

void OpenBlasProduct(Size size, const float* a, const float* b, float* c) {
  const auto [m, k, n] = size;
  if (m == 1) return cblas_sgemv(CblasRowMajor, CblasTrans, k, n, 1, b, n, a, 1, 0, c, 1);
  cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, a, k, b, n, 0, c, n);
}

void RequireAgreement(const std::vector<Contender>& contenders, Tensor& c, int depth) {
  std::vector<float> expected;
  for (const Contender& contender : contenders) {
    std::fill_n(c.mutable_data<float>(), c.size(), NAN);
    contender.run();
    if (expected.empty()) expected.assign(c.data<float>(), c.data<float>() + c.size());
    const auto close = [&](float x, float y) { return std::abs(x - y) <= 1e-6F * depth; };
    Require(std::ranges::equal(c.values<float>(), expected, close), kInternal, "{} and {} disagree",
            contender.name, contenders.front().name);
  }
}

// Each keeps its best turn, which is the one that the machine's other work disturbed least.
void TimeInTurns(std::vector<Contender>& contenders) {
  using Clock = std::chrono::steady_clock;
  for (int round = 0; round < kRounds; ++round) {
    for (Contender& contender : contenders) {
      contender.run();
      const Clock::time_point start = Clock::now();
      int calls = 0;
      double seconds = 0;
      for (; seconds < kTurnSeconds; ++calls) {
        contender.run();
        seconds = std::chrono::duration<double>(Clock::now() - start).count();
      }
      contender.gigaflops =
          std::max(contender.gigaflops, contender.operations * calls / seconds / 1e9);
    }
  }
}

// Returns whether the size meets its targets.
bool Measure(Size size) {
  const Tensor a = RandomMatrix(size.m, size.k);
  const Tensor b = RandomMatrix(size.k, size.n);
  const kernels::Workspace workspace;
  const Tensor weights = kernels::Clone(b, workspace).Frozen();
  Tensor c = Tensor::Allocate(DType::kFloat32, {size.m, size.n});
  const float* x = a.data<float>();
  const float* y = b.data<float>();
  float* z = c.mutable_data<float>();

  const double operations = 2.0 * size.m * size.k * size.n;
  std::vector<Contender> contenders = {
      {"Eigen", [&] { EigenProduct(size.m, size.k, size.n, x, y, z); }, operations},
      {"oneDNN",
       [&] { dnnl_sgemm('N', 'N', size.m, size.n, size.k, 1, x, size.k, y, size.n, 0, z, size.n); },
       operations},
      {"OpenBLAS", [&] { OpenBlasProduct(size, x, y, z); }, operations},
      {"graphd", [&] { kernels::MatMul(a, b, c, workspace); }, operations},
      {"graphd on a constant", [&] { kernels::MatMul(a, weights, c, workspace); }, operations}};
  RequireAgreement(contenders, c, size.k);
  contenders.push_back({"peak", SaturateMultiplyAdds, static_cast<double>(SaturateMultiplyAdds())});
  TimeInTurns(contenders);

  const auto speed = [&](int index) { return contenders[index].gigaflops; };
  const double best_peer = std::max({speed(0), speed(1), speed(2)});
  const double ratio = speed(4) / best_peer;
  const double share = speed(4) / speed(5);
  const bool met = ratio >= kTargetRatio && (size.m < kPeakFromRows || share >= kTargetShareOfPeak);
  fmt::print("{:>16}", fmt::format("{}x{}x{}", size.m, size.k, size.n));
  for (const Contender& contender : contenders) fmt::print("{:9.1f}", contender.gigaflops);
  fmt::print("{:9.2f}{:9.2f}{:8.0f}%  {}\n", speed(3) / best_peer, ratio, 100 * share,
             met ? "met" : "MISSED");
  return met;
}

int Main(int argc, char** argv) {
  RestartWithPeerSettings(argv);
  std::vector<Size> sizes;
  for (int i = 1; i + 2 < argc; i += 3) {
    sizes.push_back({std::stoi(argv[i]), std::stoi(argv[i + 1]), std::stoi(argv[i + 2])});
  }
  fmt::print("GFLOP/s on one core, best of {} turns. OpenBLAS runs its {} kernels.\n", kRounds,
             openblas_get_corename());
  fmt::print("Target, with a constant B: {:.1f}x the best peer, and {:.0f}% of peak from M={}.\n\n",
             kTargetRatio, 100 * kTargetShareOfPeak, kPeakFromRows);
  fmt::print("{:>43}{:>18}{:>27}\n", "", "graphd, B is", "over best peer");
  fmt::print("{:>16}", "MxKxN");
  for (const char* title :
       {"Eigen", "oneDNN", "OpenBLAS", "fed", "constant", "peak", "fed", "constant", "of peak"}) {
    fmt::print("{:>9}", title);
  }
  fmt::print("\n");
  bool met = true;
  for (const Size size : sizes.empty() ? kSizes : sizes) met &= Measure(size);
  return met ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace graphd::bench

int main(int argc, char** argv) { return graphd::bench::Main(argc, argv); }
