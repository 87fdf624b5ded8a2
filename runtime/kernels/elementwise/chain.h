#pragma once

#include <cstdint>

#include "runtime/kernels/elementwise/map_loops.h"

// A chain takes a block of vectors through several functions without its leaving the registers:
// each link changes the block and jumps to the next one. That comes close to a compiled loop.
namespace graphd::kernels {

struct Link {
  LinkFn run;
  int operand = 0;  // Its index among those that the chain is run on.
};

// Adjacent elements, or one that stands for all.
struct Operand {
  const void* data = nullptr;
  bool repeats = false;
};

// What chains are made of besides the functions. One starts with `load` and ends with `finish`.
struct ChainParts {
  int64_t block_bytes;
  LinkFn load;
  LinkFn prefetch;  // Asks for a later block of the operand.
  LinkFn store;
  LinkFn finish;  // Stores too.
  // Takes the operands' first `bytes`, which are whole blocks, through the chain.
  void (*run)(const Link* chain, const Operand* operands, int64_t bytes);
};

// For elements of 4 or 8 bytes.
ChainParts FindChainParts(DType dtype);

}  // namespace graphd::kernels
