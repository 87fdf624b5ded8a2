#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>
#include <vector>

#include "runtime/graph/builder.h"

namespace graphd::runtime {

// Builds a function for If or While. The outer values that it uses become its last parameters.
class FunctionBuilder {
 public:
  // Appends the outer values that it uses to `captured`, unless they are there.
  FunctionBuilder(std::string name, std::vector<Value>& captured,
                  const kernels::Workspace& workspace);
  virtual ~FunctionBuilder() = default;

  ListBuilder& builder() { return builder_; }
  Value AddParameter(DType dtype, const Shape& shape);
  virtual Value Capture(Value outer);
  void AddResults(const std::vector<Value>& results);
  // Call once nothing more will be captured, here or by a function that shares the list.
  FunctionPtr Finish();

 private:
  Value Placeholder(DType dtype, const Shape& shape);

  std::vector<Value>& captured_;
  Function function_;
  ListBuilder builder_;
  absl::flat_hash_map<Endpoint, Value> captures_;
};

}  // namespace graphd::runtime
