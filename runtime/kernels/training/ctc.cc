#include "runtime/kernels/training/ctc.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/core/tensor.h"

namespace graphd::kernels {
namespace {

constexpr double kNever = -std::numeric_limits<double>::infinity();

double LogOfSum(double a, double b, double c) {
  const double most = std::max({a, b, c});
  if (most == kNever) return a + b + c;
  const auto term = [most](double x) {
    return x == most ? 1 : x == kNever ? 0 : std::exp(x - most);
  };
  return most + std::log(term(a) + term(b) + term(c));
}

}  // namespace

// A path goes through the states blank, label, blank... in order, and may skip a blank.
template <class T>
double CtcSequence<T>::Loss(Matrix<T> gradient, const Workspace& workspace) const {
  const int64_t states = 2 * std::ssize(labels) + 1;
  const auto class_of = [&](int64_t state) { return state % 2 == 0 ? blank : labels[state / 2]; };
  // The paths that come to `state` from the states before it, or with a direction of 1 after it.
  const auto arriving = [&](const double* paths, int64_t state, int64_t direction) {
    const auto exists = [&](int64_t other) { return other >= 0 && other < states; };
    const int64_t near = state + direction;
    const int64_t far = near + direction;
    const bool is_label = state % 2 == 1;
    const bool skips =
        is_label && exists(far) && !(merges_repeats && class_of(far) == class_of(state));
    return LogOfSum(merges_repeats || !is_label ? paths[state] : kNever,
                    exists(near) ? paths[near] : kNever, skips ? paths[far] : kNever);
  };
  Tensor table = Tensor::Allocate(DType::kFloat64, {steps + 2, states}, workspace.account());
  const Matrix<double> forward{table.mutable_data<double>(), states};
  for (int64_t step = 0; step < steps; ++step) {
    workspace.CheckCancelled();
    for (int64_t state = 0; state < states; ++state) {
      const double start = state < 2 ? 0 : kNever;
      const double before = step == 0 ? start : arriving(&forward(step - 1, 0), state, -1);
      forward(step, state) = before + log_probabilities(step, class_of(state));
    }
  }
  const double total = arriving(&forward(steps - 1, 0), states - 1, -1);
  if (total == kNever) return -total;
  double* later = &forward(steps, 0);
  double* current = &forward(steps + 1, 0);
  for (int64_t step = steps - 1; step >= 0; --step, std::swap(later, current)) {
    workspace.CheckCancelled();
    for (int64_t state = 0; state < states; ++state) {
      const double end = state >= states - 2 ? 0 : kNever;
      const double after = step == steps - 1 ? end : arriving(later, state, 1);
      gradient(step, class_of(state)) -=
          static_cast<T>(std::exp(forward(step, state) + after - total));
      current[state] = after + log_probabilities(step, class_of(state));
    }
  }
  return -total;
}

template struct CtcSequence<float>;
template struct CtcSequence<double>;

}  // namespace graphd::kernels
