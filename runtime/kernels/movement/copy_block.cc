#include "runtime/kernels/movement/copy_block.h"

#include <utility>

#include "runtime/kernels/movement/copy_bytes.h"

namespace graphd::kernels {
namespace {

// Below this, a loop costs more to start than to run.
constexpr int64_t kShortLoop = 8;

template <class Size>
void CopyPieces(const std::byte* from, std::byte* to, CopyAxis outer, CopyAxis inner, Size bytes) {
  if (inner.size < kShortLoop && inner.size < outer.size) std::swap(inner, outer);
  for (int64_t i = 0; i < outer.size; ++i) {
    const std::byte* source = from + i * outer.from_stride;
    std::byte* target = to + i * outer.to_stride;
#pragma GCC unroll 4
    for (int64_t j = 0; j < inner.size; ++j) {
      CopyBytes(source + j * inner.from_stride, target + j * inner.to_stride, bytes);
    }
  }
}

}  // namespace

void CopyElements(const CopyBlock& block) {
  WithConstantSize(block.element, [&](auto bytes) {
    CopyPieces(block.from, block.to, block.rows, block.columns, bytes);
  });
}

void CopyRuns(const CopyBlock& block) {
  const auto copy = [&](auto bytes) {
    CopyPieces(block.from, block.to, CopyAxis(), block.rows, bytes);
  };
  const int64_t bytes = block.columns.size * block.element;
  // Colours and coordinates come in threes.
  if (bytes == 3) return copy(std::integral_constant<int64_t, 3>());
  if (bytes == 12) return copy(std::integral_constant<int64_t, 12>());
  copy(bytes);
}

}  // namespace graphd::kernels
