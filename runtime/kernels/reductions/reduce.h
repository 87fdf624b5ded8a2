#pragma once

#include <bitset>

#include "runtime/core/tensor.h"
#include "runtime/kernels/workspace.h"

// Work along axes of a dense tensor. How it is cut into blocks depends on the shape alone, so the
// number of threads never changes a result.
namespace graphd::kernels {

class Evaluation;

using AxisSet = std::bitset<kMaxRank>;

enum class Reduction { kSum, kMean, kProd, kMax, kMin, kAll, kAny };

// Takes any number type, or bool for the last two, and returns a tensor of that type with the
// given shape, which is the input's without `axes` or with ones there. Long sums are added in
// blocks, so that their error grows with the logarithm of the length.
Tensor Reduce(Reduction reduction, const Tensor& input, AxisSet axes, const Shape& shape,
              const Workspace& workspace);

// The same bits, from a formula whose result is never held whole. Each element of the output
// combines at least two.
Tensor Reduce(Reduction reduction, const Evaluation& input, AxisSet axes, const Shape& shape,
              const Workspace& workspace);

// Writes the int64 position of the first largest or smallest element along an axis that is not
// empty, passing over NaN. For the wide types.
void ArgExtreme(bool largest, const Tensor& input, int axis, Tensor& positions,
                const Workspace& workspace);

struct CumsumOptions {
  bool exclusive = false;  // Each sum leaves out its own element.
  bool reverse = false;
};

// For the wide types. The output is not the input.
void Cumsum(const Tensor& input, int axis, CumsumOptions options, Tensor& output,
            const Workspace& workspace);
void Cumprod(const Tensor& input, int axis, CumsumOptions options, Tensor& output,
             const Workspace& workspace);
// For float and double.
void CumulativeLogSumExp(const Tensor& input, int axis, CumsumOptions options, Tensor& output,
                         const Workspace& workspace);

}  // namespace graphd::kernels
