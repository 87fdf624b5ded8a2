// Solves Poisson's equation, -laplace(u) = 1 on the unit square with u = 0 on its edge, by
// conjugate gradients. The vectors are made in the daemon and stay there: each iteration sends
// a few handle strings and gets none of the grid back.
//
// Usage: conjugate_gradients [POINTS_PER_SIDE]

#include <graphd/graphd.h>

#include <chrono>
#include <cmath>
#include <cstdlib>

namespace {

using graphd::Handle;
using graphd::Output;

constexpr double kTolerance = 1e-8;
constexpr int kIterationsBetweenChecks = 25;

Output Dot(graphd::Session& session, const Output& a, const Output& b) {
  return session.Op("Sum", {a * b, {0, 1}});
}

// The five-point stencil: the system's matrix times `u`.
Output Stencil(graphd::Session& session, const Output& u, int64_t n) {
  const Output padded = session.Op("Pad", {u, graphd::Tensor::Of<int>({2, 2}, {1, 1, 1, 1})});
  const auto shifted = [&](int64_t row, int64_t column) {
    return session.Op("Slice", {padded, {row, column}, {n, n}});
  };
  return u * 4 - shifted(0, 1) - shifted(2, 1) - shifted(1, 0) - shifted(1, 2);
}

void Solve(int64_t n) {
  auto session = graphd::Session::Local();
  const auto start = std::chrono::steady_clock::now();

  // One iteration: from the solution, residual and direction to the next three.
  const Output x = session.Placeholder<double>({n, n});
  const Output r = session.Placeholder<double>({n, n});
  const Output p = session.Placeholder<double>({n, n});
  const Output rr = session.Placeholder<double>({});
  const Output ap = Stencil(session, p, n);
  const Output alpha = session.Op("DivNoNan", {rr, Dot(session, p, ap)});
  const Output next_r = r - alpha * ap;
  const Output next_rr = Dot(session, next_r, next_r);
  const Output next_p = next_r + session.Op("DivNoNan", {next_rr, rr}) * p;
  const std::vector<Output> iteration = {x + alpha * p, next_r, next_p, next_rr};

  const Output b = session.Op("Fill", {{n, n}, 1.0 / static_cast<double>((n + 1) * (n + 1))});
  std::vector<Handle> state = session.Keep({b * 0, b, b, Dot(session, b, b)});
  const double first_rr = state[3].Download().scalar<double>();

  graphd::Pipeline pipeline = session.OpenPipeline();
  int iterations = 0;
  double residual = 1;
  while (residual > kTolerance) {
    for (int i = 0; i < kIterationsBetweenChecks; ++i, ++iterations) {
      state =
          pipeline.Keep(iteration, {{x, state[0]}, {r, state[1]}, {p, state[2]}, {rr, state[3]}});
    }
    residual = std::sqrt(state[3].Download().scalar<double>() / first_rr);
  }
  const double peak =
      pipeline.Run(session.Op("Max", {x, {0, 1}}), {{x, state[0]}}).scalar<double>();

  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  const graphd::SessionStats stats = session.stats();
  fmt::print("unknowns:   {}\n", n * n);
  fmt::print("answer:     max u = {:.6f} (without a grid, 0.073671)\n", peak);
  fmt::print("iterations: {}, to a relative residual of {:.1e}\n", iterations, residual);
  fmt::print("time:       {:.2f} s\n", time.count());
  fmt::print("kept:       {} bytes in {} handles, renewed at every iteration\n", stats.handle_bytes,
             stats.handles);
  fmt::print("sent:       {} bytes in all, and {} received\n", stats.bytes_sent,
             stats.bytes_received);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    Solve(argc > 1 ? std::atoll(argv[1]) : 999);
  } catch (const graphd::Error& error) {
    fmt::print(stderr, "conjugate_gradients: {}\n", error.what());
    return 1;
  }
}
