// The floor of a decoding step: the time in which some threads can read so many bytes.
// Usage: memory_floor THREADS. For each count of bytes on standard input, it prints the seconds.

#include <chrono>
#include <iostream>
#include <map>
#include <numeric>
#include <string>

#include "runtime/core/tensor.h"
#include "runtime/kernels/thread_pool.h"
#include "tests/bench/native.h"

namespace graphd::bench {
namespace {

constexpr int kPasses = 4;

double SecondsToRead(const Tensor& memory, int64_t bytes, int streams, kernels::ThreadPool& pool) {
  using Clock = std::chrono::steady_clock;
  const int64_t share = bytes / static_cast<int64_t>(sizeof(uint64_t)) / pool.threads();
  const Clock::time_point start = Clock::now();
  for (int pass = 0; pass < kPasses; ++pass)
    pool.Run(pool.threads(),
             [&](int64_t i) { ReadWords(memory.data<uint64_t>() + i * share, share, streams); });
  return std::chrono::duration<double>(Clock::now() - start).count() / kPasses;
}

// Processors differ in how many streams a core needs to keep its memory busy.
int BestStreams(const Tensor& memory, int64_t bytes, kernels::ThreadPool& pool) {
  std::map<double, int> by_seconds;
  for (const int streams : {1, 2, 4, 8})
    by_seconds[SecondsToRead(memory, bytes, streams, pool)] = streams;
  return by_seconds.begin()->second;
}

void Main(int threads) {
  kernels::ThreadPool pool(threads);
  Tensor memory;
  int streams = 0;
  for (int64_t bytes = 0; std::cin >> bytes;) {
    if (memory.bytes() < bytes) {
      memory = Tensor::Allocate(DType::kUInt64, {bytes / 8 + 1});
      std::iota(memory.mutable_data<uint64_t>(), memory.mutable_data<uint64_t>() + memory.size(),
                0);
    }
    if (streams == 0) streams = BestStreams(memory, bytes, pool);
    std::cout << SecondsToRead(memory, bytes, streams, pool) << std::endl;
  }
}

}  // namespace
}  // namespace graphd::bench

int main(int argc, char** argv) { graphd::bench::Main(argc > 1 ? std::stoi(argv[1]) : 1); }
