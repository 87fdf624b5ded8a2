#pragma once

#include "runtime/kernels/random/random.h"

// Distributions with parameters. Tensors of parameters are dense and of float64.
namespace graphd::kernels {

enum class Family { kGamma, kPoisson };

// For a dense output of float64 whose shape ends with that of the parameters. A parameter that the
// family does not have gives NaN.
void FillSamples(Family family, const Tensor& parameters, RandomStream stream, Tensor& output,
                 const Workspace& workspace);

// Fills each row of an int64 matrix with classes drawn by a row of `logits`, passing over those
// that are not finite. If all are so, it draws the number of classes.
void FillClasses(const Tensor& logits, RandomStream stream, Tensor& output,
                 const Workspace& workspace);

// The numbers below `count` in a random order, as int64. It takes 32 bits for all but the last.
Tensor RandomPermutation(int64_t count, RandomStream stream, const Workspace& workspace);

}  // namespace graphd::kernels
