// The contenders of gemm_bench.py: float MatMul on one core, and the core's peak.
// Usage: gemm_bench M K N
//
// It checks that all agree. Then, for each name on standard input, it prints the seconds of a call.

#include <cblas.h>
#include <dnnl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/products/matmul.h"
#include "tests/bench/native.h"

namespace graphd::bench {
namespace {

constexpr double kTurnSeconds = 0.002;

struct Size {
  int m;
  int k;
  int n;
};

using Contenders = std::map<std::string, std::function<void()>>;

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

void RequireAgreement(const Contenders& contenders, Tensor& c, int depth) {
  std::vector<float> expected;
  for (const auto& [name, run] : contenders) {
    std::fill_n(c.mutable_data<float>(), c.size(), NAN);
    run();
    if (expected.empty()) expected.assign(c.data<float>(), c.data<float>() + c.size());
    const auto close = [&](float x, float y) { return std::abs(x - y) <= 1e-6F * depth; };
    Require(std::ranges::equal(c.values<float>(), expected, close), kInternal, "{} and {} disagree",
            name, contenders.begin()->first);
  }
}

// Of the best call in a turn, which is the one that the machine's other work disturbed least.
double Seconds(const std::function<void()>& run) {
  double best = INFINITY;
  double total = 0;
  for (int calls = 0; calls < 3 || total < kTurnSeconds; ++calls) {
    const auto start = std::chrono::steady_clock::now();
    run();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    best = std::min(best, elapsed.count());
    total += elapsed.count();
  }
  return best;
}

void Serve(Size size) {
  const Tensor a = RandomMatrix(size.m, size.k);
  const Tensor b = RandomMatrix(size.k, size.n);
  const kernels::Workspace workspace;
  const Tensor weights = kernels::Clone(b, workspace).Frozen();
  Tensor c = Tensor::Allocate(DType::kFloat32, {size.m, size.n});
  const float* x = a.data<float>();
  const float* y = b.data<float>();
  float* z = c.mutable_data<float>();

  const Contenders contenders = {{"Eigen", [&] { EigenProduct(size.m, size.k, size.n, x, y, z); }},
                                 {"oneDNN",
                                  [&] {
                                    dnnl_sgemm('N', 'N', size.m, size.n, size.k, 1, x, size.k, y,
                                               size.n, 0, z, size.n);
                                  }},
                                 {"OpenBLAS", [&] { OpenBlasProduct(size, x, y, z); }},
                                 {"fed", [&] { kernels::MatMul(a, b, c, workspace); }},
                                 {"constant", [&] { kernels::MatMul(a, weights, c, workspace); }}};
  RequireAgreement(contenders, c, size.k);
  const double saturations =
      2.0 * size.m * size.k * size.n / static_cast<double>(SaturateMultiplyAdds());
  for (std::string name; std::cin >> name;) {
    std::cout << (name == "peak" ? saturations * Seconds(SaturateMultiplyAdds)
                                 : Seconds(contenders.at(name)))
              << std::endl;
  }
}

void Main(int argc, char** argv) {
  Require(argc == 4, kBadRequest, "run this through: python -m tests.bench.gemm_bench");
  RestartWithPeerSettings(argv);
  Serve({std::stoi(argv[1]), std::stoi(argv[2]), std::stoi(argv[3])});
}

}  // namespace
}  // namespace graphd::bench

int main(int argc, char** argv) { graphd::bench::Main(argc, argv); }
