#include "runtime/ops/random_streams.h"

#include "runtime/ops/array_rules.h"

namespace graphd::runtime {

kernels::RandomStream TakeStream(const KernelContext& context, uint64_t positions) {
  SessionState& session = context.session();
  kernels::RandomStream stream{.key = static_cast<uint64_t>(context.attr(kSeed)),
                               .lane = static_cast<uint64_t>(context.attr(kSeed2))};
  if (stream.key == 0 && stream.lane == 0) {
    stream = {.key = session.random_seed(), .lane = std::hash<std::string>()(context.node_name())};
  }
  stream.position = session.AdvanceRandom(context.node_name(), positions);
  return stream;
}

void CheckSeeds(const InferContext& context, int input) {
  Require(Merge(context.shape(input), {2}).has_value(), kShapeMismatch,
          "input 'seed' must have shape [2], got {}", context.shape(input));
}

kernels::RandomStream SeededStream(const KernelContext& context, int input) {
  const Dims seeds = context.input(input).ToInts();
  return kernels::RandomStream::Scrambled(seeds[0], seeds[1]);
}

void CheckAlgorithm(InferContext& context, int input) {
  const int64_t algorithm = context.integer(input).value_or(kPhilox);
  Require(algorithm == kPhilox || algorithm == kAnyAlgorithm, kBadValue,
          "the only algorithm is Philox (1), got {}", algorithm);
}

void CheckKeyAndCounter(InferContext& context) {
  const int64_t words = VectorLength(context, 2);
  Require(Merge(context.shape(1), {1}) && (words == kUnknownDim || words >= 2), kShapeMismatch,
          "expected a key of 1 element and a counter of 2, got shapes {} and {}", context.shape(1),
          context.shape(2));
  CheckAlgorithm(context, 3);
}

kernels::RandomStream StreamAtCounter(const KernelContext& context) {
  const auto* counter = context.input(2).data<uint64_t>();
  return {.key = context.input(1).scalar<uint64_t>(), .lane = counter[1], .position = counter[0]};
}

}  // namespace graphd::runtime
