#pragma once

#include <algorithm>

#include "runtime/core/tensor.h"

namespace graphd::runtime {

// A resource that holds tensors, which may be resources in turn. Their nesting is bounded, since
// freeing them recurses.
class Holder : public Resource {
 protected:
  static constexpr int kMaxDepth = 32;

  explicit Holder(int depth = 1) : depth_(depth) {}

  // Call it for each tensor that is put in.
  void Hold(const Tensor& item, int limit = kMaxDepth) {
    if (item.dtype() != DType::kResource) return;
    const auto* inner = dynamic_cast<const Holder*>(item.resource().get());
    const int depth = inner != nullptr ? inner->depth_ + 1 : 1;
    Require(depth <= limit, kLimitExceeded, "lists, stacks and optionals nest too deeply");
    depth_ = std::max(depth_, depth);
  }

 private:
  int depth_;
};

// Fails unless `tensor` is a resource of that class, which `what` names.
template <class T>
T& ResourceIn(const Tensor& tensor, std::string_view what) {
  auto* resource = dynamic_cast<T*>(tensor.resource().get());
  Require(resource != nullptr, kTypeMismatch, "the resource is not {}", what);
  return *resource;
}

}  // namespace graphd::runtime
