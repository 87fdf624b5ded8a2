#include "runtime/kernels/movement/find_true.h"

#include <bit>
#include <cstring>
#include <numeric>

namespace graphd::kernels {
namespace {

// The mask is read as one bit for each element, a word at a time. Threads share out pieces.
constexpr int64_t kWord = 64;
constexpr int64_t kPiece = 64 * kWord;

uint64_t PackBits(const bool* flags, int64_t count) {
  uint64_t bits = 0;
  if (count < kWord) {
    for (int i = 0; i < count; ++i) bits |= uint64_t{flags[i]} << i;
    return bits;
  }
  constexpr uint64_t kGatherLowBits = 0x0102040810204080;  // Into the product's top byte.
#pragma GCC unroll 8
  for (int i = 0; i < kWord; i += 8) {
    uint64_t bytes = 0;
    std::memcpy(&bytes, flags + i, sizeof(bytes));
    bits |= (bytes * kGatherLowBits >> 56) << i;
  }
  return bits;
}

// Calls `visit(position, bits)` for the words of pieces [begin, end).
template <class Visitor>
void ForEachWord(const Tensor& mask, int64_t begin, int64_t end, Visitor visit) {
  const int64_t stop = std::min(mask.size(), end * kPiece);
  for (int64_t position = begin * kPiece; position < stop; position += kWord) {
    visit(position, PackBits(mask.data<bool>() + position, stop - position));
  }
}

void WriteCoordinates(const Tensor& mask, int64_t begin, int64_t end, int64_t* output) {
  const int last = mask.rank() - 1;
  const int64_t columns = mask.dim(last);
  int64_t row[kMaxRank] = {};  // The coordinates before the last.
  int64_t row_start = 0;
  ForEachWord(mask, begin, end, [&](int64_t word_start, uint64_t bits) {
    for (; bits != 0; bits &= bits - 1) {
      const int64_t position = word_start + std::countr_zero(bits);
      if (position - row_start >= columns) {
        int64_t rest = position / columns;
        row_start = rest * columns;
        for (int axis = last - 1; axis > 0; rest /= mask.dim(axis--)) {
          row[axis] = rest % mask.dim(axis);
        }
        row[0] = rest;
      }
      for (int axis = 0; axis < last; ++axis) *output++ = row[axis];
      *output++ = position - row_start;
    }
  });
}

}  // namespace

Tensor FindTrue(const Tensor& mask, const Workspace& workspace) {
  const int64_t pieces = (mask.size() + kPiece - 1) / kPiece;
  Tensor counts = Tensor::Zeros(DType::kInt64, {pieces + 1}, workspace.account());
  auto* found_before = counts.mutable_data<int64_t>();
  workspace.ForEachRange(pieces, 0.1 * kPiece, 1, [&](int64_t begin, int64_t end) {
    ForEachWord(mask, begin, end, [&](int64_t position, uint64_t bits) {
      found_before[position / kPiece + 1] += std::popcount(bits);
    });
  });
  std::partial_sum(found_before, found_before + pieces + 1, found_before);

  Tensor output =
      Tensor::Allocate(DType::kInt64, {found_before[pieces], mask.rank()}, workspace.account());
  if (output.size() == 0) return output;
  const double nanoseconds_each = 0.1 * kPiece + static_cast<double>(output.size()) / pieces;
  workspace.ForEachRange(pieces, nanoseconds_each, 1, [&](int64_t begin, int64_t end) {
    WriteCoordinates(mask, begin, end,
                     output.mutable_data<int64_t>() + found_before[begin] * mask.rank());
  });
  return output;
}

}  // namespace graphd::kernels
