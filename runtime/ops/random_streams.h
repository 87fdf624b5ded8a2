#pragma once

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/random/random.h"

// Where the random ops take their bits from.
namespace graphd::runtime {

inline const Attr<int64_t> kSeed{"seed", 0};
inline const Attr<int64_t> kSeed2{"seed2", 0};

// The next `positions` of the stream of a stateful node that has these two attributes.
kernels::RandomStream TakeStream(const KernelContext& context, uint64_t positions);
// As many as TensorFlow sets aside for `elements` numbers.
inline kernels::RandomStream TakeStreamFor(const KernelContext& context, uint64_t elements) {
  return TakeStream(context, elements * kernels::kRandomPositionsPerElement);
}

// For a stateless op with a pair of seeds in an input.
void CheckSeeds(const InferContext& context, int input);
kernels::RandomStream SeededStream(const KernelContext& context, int input);

inline constexpr TypeSet kUInt64{DType::kUInt64};
// TensorFlow's numbers for generators.
inline constexpr int32_t kPhilox = 1;
inline constexpr int32_t kAnyAlgorithm = 3;
void CheckAlgorithm(InferContext& context, int input);

// For one whose inputs 1 to 3 are a key, a counter and such a number.
void CheckKeyAndCounter(InferContext& context);
kernels::RandomStream StreamAtCounter(const KernelContext& context);

}  // namespace graphd::runtime
