#pragma once

#include <limits>
#include <span>

#include "runtime/core/tensor.h"
#include "runtime/kernels/elementwise/map_loops.h"
#include "runtime/kernels/workspace.h"

namespace graphd::kernels {

// The gates of each are in ONNX's order.
enum class Cell {
  kPlain,
  kGru,            // Update, reset, candidate. The reset gate applies before the product.
  kGruResetAfter,  // The same, but it applies after.
  kLstm,           // Input, output, forget, candidate.
};

constexpr int GatesOf(Cell cell) { return cell == Cell::kPlain ? 1 : cell == Cell::kLstm ? 4 : 3; }
// The gates' activation, then the candidate's, then that of an LSTM's output.
constexpr int ActivationsOf(Cell cell) {
  return cell == Cell::kPlain ? 1 : cell == Cell::kLstm ? 3 : 2;
}

// Dense tensors of float or double, but for the lengths.
struct RecurrentLayer {
  Cell cell;
  const Tensor& projected;  // [steps, batch, directions, gates, units]: the inputs' share.
  const Tensor& weights;    // [directions, gates, units, units], to multiply from the left.
  // [directions, 3, units]: the peepholes of an LSTM, which may have none; or, last of the three,
  // the bias within the reset of kGruResetAfter.
  const Tensor& extra;
  const Tensor& lengths;                 // [batch] of int64, none above the steps.
  std::span<const UnaryFn> activations;  // For each direction in turn.
  bool reverse;                          // Of the first direction. A second runs the other way.
  bool couples_gates;                    // An LSTM forgets as much as it lets in.
  double clip = std::numeric_limits<double>::infinity();  // Of each activation's argument.
};

// `state` is [2, directions, batch, units]: the hidden state and an LSTM's cell, updated in place.
// `outputs` is [steps, batch, directions, units], and zero past each sequence's length.
void RunRecurrent(const RecurrentLayer& layer, Tensor& state, Tensor& outputs,
                  const Workspace& workspace);

}  // namespace graphd::kernels
