#pragma once

#include <cstddef>
#include <cstdint>

// The innermost two loops of Copy.
namespace graphd::kernels {

// One loop of a copy. Strides are in bytes.
struct CopyAxis {
  int64_t size = 1;
  int64_t from_stride = 0;
  int64_t to_stride = 0;
};

struct CopyBlock {
  const std::byte* from;
  std::byte* to;
  int64_t element;  // Its size: 1, 2, 4, 8 or 16.
  CopyAxis rows;
  CopyAxis columns;
};

// For any strides, an element at a time.
void CopyElements(const CopyBlock& block);

// These need the target's columns to be adjacent, and the source's to be...
void CopyRuns(const CopyBlock& block);        // adjacent,
void CopyRepeated(const CopyBlock& block);    // one element,
void CopyReversed(const CopyBlock& block);    // adjacent and descending,
void CopyTransposed(const CopyBlock& block);  // anywhere, while its rows are adjacent.

}  // namespace graphd::kernels
