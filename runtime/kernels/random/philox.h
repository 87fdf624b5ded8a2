#pragma once

#include <cstdint>

// The vector loops behind random.h. They work on blocks of 128 bits, and round `count` up to a
// multiple of kPhiloxBatch: their arrays must have that room, and be aligned as a Buffer is.
namespace graphd::kernels {

inline constexpr int64_t kPhiloxBatch = 8;

// Philox4x32-10 (Salmon et al., "Parallel random numbers: as easy as 1, 2, 3"). The counter of
// block i is (positions[i], lane), low half first.
void PhiloxBlocks(uint64_t key, uint64_t lane, const uint64_t* positions, int64_t count,
                  uint64_t* blocks);

// A number in [0, 1) from the low `fraction_bits` of each 32 bits, or from 52 of each 64.
void BlocksToUniform(const uint64_t* blocks, int64_t count, int fraction_bits, float* numbers);
void BlocksToUniform(const uint64_t* blocks, int64_t count, double* numbers);

// Replaces each pair of uniform numbers by a pair of normal ones (Box and Muller).
void UniformToNormal(float* numbers, int64_t count);
void UniformToNormal(double* numbers, int64_t count);

}  // namespace graphd::kernels
