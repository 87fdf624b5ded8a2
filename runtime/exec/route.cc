#include "runtime/exec/route.h"

namespace graphd::runtime {
namespace {

// Waiting for another run costs two switches of threads, as much as reading this much does.
constexpr int64_t kSmallestSharedBytes = 256 << 10;
// Less than this stays in the cache from one run to the next.
constexpr int64_t kSmallestRouteBytes = 16 << 20;

const Tensor* WeightsAmong(const ProductOperands& operands, std::span<const Tensor> feeds) {
  const Tensor* weights = nullptr;
  const auto consider = [&](const Tensor* operand) {
    if (operand->bytes() >= (weights ? weights->bytes() : kSmallestSharedBytes)) weights = operand;
  };
  for (const int feed : operands.feeds) consider(&feeds[feed]);
  for (const Tensor* constant : operands.constants) consider(constant);
  return weights;
}

}  // namespace

std::optional<kernels::Companions::Route> RouteOf(const Plan& plan, std::span<const Tensor> feeds) {
  kernels::Companions::Route route;
  int64_t bytes = 0;
  for (const ProductOperands& operands : plan.products) {
    const Tensor* weights = WeightsAmong(operands, feeds);
    route.push_back(weights != nullptr ? weights->buffer().get() : nullptr);
    bytes += weights != nullptr ? weights->bytes() : 0;
  }
  return bytes >= kSmallestRouteBytes ? std::optional(std::move(route)) : std::nullopt;
}

}  // namespace graphd::runtime
