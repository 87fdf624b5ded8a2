#include "runtime/plan/merge.h"

#include <algorithm>

namespace graphd::runtime {

const Node& Merger::Merge(const Node& node) { return **nodes_.insert(&node).first; }

size_t Merger::Hash::operator()(const Node* node) const {
  size_t hash = absl::HashOf(node->op, node->inputs);
  for (const AttrValue& attr : node->attrs) hash = absl::HashOf(hash, HashOf(attr));
  return hash;
}

bool Merger::ComputesTheSame::operator()(const Node* a, const Node* b) const {
  const auto identical = [](const AttrValue& x, const AttrValue& y) { return Identical(x, y); };
  return a->op == b->op && a->inputs == b->inputs && a->device == b->device &&
         std::ranges::equal(a->attrs, b->attrs, identical);
}

}  // namespace graphd::runtime
