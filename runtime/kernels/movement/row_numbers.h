#pragma once

#include <span>

#include "runtime/core/tensor.h"
#include "runtime/kernels/workspace.h"

namespace graphd::kernels {

// What becomes of an index that is out of range.
enum class BadIndex { kFail, kSkip, kSkipIfNegative };

// Checked indices into the leading axes of a tensor, with those axes counted as one: a gather or a
// scatter then moves rows of a matrix, and cannot fail halfway.
class RowNumbers {
 public:
  // `indices`, dense and of int32 or int64, holds `count` tuples with a coordinate for each of
  // `limits`. Fails with kIndexOutOfRange.
  RowNumbers(const Tensor& indices, int64_t count, std::span<const int64_t> limits, BadIndex policy,
             const Workspace& workspace);

  int64_t size() const { return numbers_.size(); }
  // Negative for an index that is skipped.
  const int64_t* data() const { return numbers_.data<int64_t>(); }
  // How many rows there are to choose from.
  int64_t limit() const { return limit_; }

 private:
  Tensor numbers_;
  int64_t limit_ = 1;
};

}  // namespace graphd::kernels
