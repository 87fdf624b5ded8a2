#pragma once

#include "client/workflow/engine/declaration.h"
#include "client/workflow/engine/pass.h"

namespace graphd::workflow {

inline constexpr Kind kArray = "an array";

// A tensor on its way between nodes. It is in the daemon, or goes there when a node first needs it.
class Array {
 public:
  Array(std::string digest, Handle handle);
  Array(std::string digest, std::function<Tensor()> read);
  static Array OfFile(const fs::path& path);

  // Arrays that have the same are equal.
  const std::string& digest() const { return shared_->digest; }
  const Handle& handle(Daemon& daemon) const;
  Tensor Value() const;

 private:
  struct Shared {
    std::string digest;
    std::function<Tensor()> read;  // Empty if the daemon made it.
    Handle handle;
    std::mutex mutex;
  };

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

// A number, or nested lists of them. By default whole numbers are int64, and others float64.
Array LiteralArray(const Setting& value, std::optional<DType> dtype);

DType ReadDType(const Setting& name);
// "float32 [2,3]".
std::string Describe(DType dtype, const Shape& shape);

// The work of a node that computes an array for each of its ports. `build` adds what it computes to
// the graph, once for each set of input types. Results are kept as PORT.npy if `stores` and the
// pass allow.
using BuildOutputs = std::function<std::vector<Output>(const std::vector<Output>& inputs)>;
Outcome ComputeArrays(Task& task, const Setting& recipe, const std::vector<Array>& inputs,
                      bool stores, const BuildOutputs& build);

}  // namespace graphd::workflow
