#pragma once

#include <cstdint>

// What the benchmarks compile for this very processor, as the daemon never does.
namespace graphd::bench {

// c = a b, all row-major.
void EigenProduct(int rows, int depth, int columns, const float* a, const float* b, float* c);

// Issues independent multiply-adds on the widest vectors, and returns how many float operations.
int64_t SaturateMultiplyAdds();

// Reads every word, in so many streams side by side.
void ReadWords(const uint64_t* words, int64_t count, int streams);

}  // namespace graphd::bench
