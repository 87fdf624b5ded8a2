#pragma once

#include <cstdint>

#include "runtime/core/tensor.h"
#include "runtime/kernels/workspace.h"

// Random tensors that are a function of their stream alone, whatever the threads. They use its
// bits as TensorFlow does, and so hold the same numbers.
namespace graphd::kernels {

// A place in one of Philox's sequences of 128-bit blocks.
struct RandomStream {
  // A stream that is good however alike the seeds of different calls are.
  static RandomStream Scrambled(uint64_t seed, uint64_t seed2);

  uint64_t key = 0;
  uint64_t lane = 0;      // The counter's high half.
  uint64_t position = 0;  // Its low half.
};

// A tensor may use this many positions for each of its elements.
inline constexpr uint64_t kRandomPositionsPerElement = 256;

enum class Distribution {
  kUniform,          // In [0, 1).
  kNormal,           // With mean 0 and deviation 1.
  kTruncatedNormal,  // The same, drawn again until within (-2, 2).
};

// For a dense output of any float type.
void FillRandom(Distribution distribution, RandomStream stream, Tensor& output,
                const Workspace& workspace);

// Integers in [low, high), for a dense output of 32 or 64 bits. Equal bounds mean any integers.
void FillRandomIntegers(uint64_t low, uint64_t high, RandomStream stream, Tensor& output,
                        const Workspace& workspace);

}  // namespace graphd::kernels
