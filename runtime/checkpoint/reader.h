#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "runtime/checkpoint/index.h"
#include "runtime/checkpoint/slice.h"
#include "runtime/kernels/workspace.h"

namespace graphd::runtime::checkpoint {

// Reads the tensors of one checkpoint.
class Reader {
 public:
  using Opener = std::function<std::unique_ptr<Source>(const std::string& path)>;

  // Opens the index now, and each shard once, when it is first needed.
  Reader(std::string prefix, Opener open, const kernels::Workspace& workspace);

  const Index& index() const { return index_; }
  const Source& Shard(int shard);

  // The whole tensor if `slice_spec` is empty. It may have been saved in other slices, or in none.
  Tensor Read(const std::string& name, std::string_view slice_spec, DType dtype);

 private:
  struct Part {
    Slice slice;
    const Entry* entry;
  };

  std::vector<Part> PartsOf(const std::string& name, const Entry& entry) const;
  Tensor Assemble(const Slice& wanted, DType dtype, const std::vector<Part>& parts);

  const std::string prefix_;
  const Opener open_;
  const kernels::Workspace& workspace_;
  Index index_;
  std::map<int, std::unique_ptr<Source>> shards_;
};

}  // namespace graphd::runtime::checkpoint
