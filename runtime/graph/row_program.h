#pragma once

#include <span>
#include <vector>

#include "runtime/graph/node.h"
#include "runtime/kernels/workspace.h"

namespace graphd::runtime {

// Nodes that treat the rows of their first axis apart, and so can run on one tile of rows after
// another. What they pass to each other then stays in the cache. A plan gives this to the op
// _RowTiles. The tiles follow from the shapes alone, so the results do not depend on the threads.
struct RowProgram : Resource {
  // The outputs are dense, and are of the types `whole_results`.
  void Run(std::span<const Tensor> inputs, std::span<Tensor> outputs,
           const kernels::Workspace& workspace) const;

  // Each first axis is a multiple of `units`, and a tile is `tile_units` of them.
  int64_t units = 0;
  int64_t tile_units = 0;
  // For one tile. It starts with a Placeholder for each input, and each node has one output.
  NodeList nodes;
  std::vector<bool> splits;  // For each input: whether a tile takes its rows, or else all of it.
  std::vector<int> reads;    // By node; a result counts as one.
  std::vector<const Node*> results;
  std::vector<TensorType> whole_results;
};

}  // namespace graphd::runtime
