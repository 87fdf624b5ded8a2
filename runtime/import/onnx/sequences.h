#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <vector>

#include "runtime/graph/builder.h"

namespace graphd::runtime::onnx_import {

// What is known of a sequence's elements. The graph itself sees only a list.
struct Elements {
  DType dtype;
  std::optional<Shape> shape;  // Nothing as long as there can be no element.
  // All of them, where their number is static. Ops then take these, and the list is never made.
  std::optional<std::vector<Value>> items = {};

  // Makes this cover the elements of `other` too. Returns whether the shape changed.
  bool Admit(const Elements& other);
};

// The sequences of one model.
class Sequences {
 public:
  static bool Is(Value value) { return value.dtype() == DType::kResource; }

  // Returns `list`.
  Value Describe(Value list, Elements elements);
  // Fails if `value` is a tensor.
  Elements Of(Value value) const;
  // The same without the items, which exist in one graph only.
  Elements TypeOf(Value value) const;

 private:
  absl::flat_hash_map<Endpoint, Elements> elements_;
};

}  // namespace graphd::runtime::onnx_import
