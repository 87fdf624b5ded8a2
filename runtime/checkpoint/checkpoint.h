#pragma once

#include <span>
#include <string>
#include <vector>

#include "runtime/checkpoint/data_dir.h"
#include "runtime/core/tensor.h"
#include "runtime/kernels/workspace.h"

// TensorFlow's checkpoints: PREFIX.index, and the shards PREFIX.data-00000-of-0000N.
namespace graphd::runtime::checkpoint {

// A tensor of a checkpoint, or a slice of one.
struct Item {
  std::string name;
  std::string slice_spec;  // As SliceSpec reads it; empty for the whole.
  DType dtype;
};

// Takes a dense tensor for each item. A failure leaves an earlier checkpoint as it was.
void Save(const DataDir& data_dir, const std::string& prefix, const std::vector<Item>& items,
          std::span<const Tensor> tensors, const kernels::Workspace& workspace);

std::vector<Tensor> Restore(const DataDir& data_dir, const std::string& prefix,
                            const std::vector<Item>& items, const kernels::Workspace& workspace);

struct MergeOptions {
  bool remove_folders;  // Those of the sources, where they end up empty.
  bool skip_missing;
};

// Makes one checkpoint of several, by moving their shards. A failure leaves all as they were.
void Merge(const DataDir& data_dir, const std::vector<std::string>& sources,
           const std::string& prefix, MergeOptions options, const kernels::Workspace& workspace);

}  // namespace graphd::runtime::checkpoint
