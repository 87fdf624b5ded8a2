#include "runtime/graph/graph.h"

namespace graphd::runtime {
namespace {

constexpr int64_t kMaxNodes = 1 << 25;

}  // namespace

Graph::Graph(const Graph* base) : constants_(base != nullptr ? &base->constants_ : nullptr) {
  if (base == nullptr) return;
  base_nodes_ = base->nodes_;
  table_ = NodeTable(&base->table_);
  functions_ = base->functions_;
}

int64_t Graph::Extend(Extension extension, const kernels::Workspace& workspace) {
  const std::lock_guard one_at_a_time(extend_mutex_);
  Require(NodeCount() + std::ssize(extension.nodes) <= kMaxNodes, kLimitExceeded,
          "a graph has at most {} nodes", kMaxNodes);
  Assembler assembler(functions_, constants_, workspace);
  for (Function& function : extension.imported) assembler.Define(std::move(function));
  for (FunctionSpec& function : extension.functions) assembler.Define(std::move(function));
  NodeTable new_table(&table_);
  NodeList added = assembler.Assemble(extension.nodes, new_table, static_cast<int>(NodeCount()));

  const std::lock_guard lock(mutex_);
  // Room is made first, so that nothing can fail halfway.
  table_.Reserve(added.size());
  functions_.reserve(functions_.size() + assembler.new_functions().size());
  nodes_.insert(nodes_.end(), std::make_move_iterator(added.begin()),
                std::make_move_iterator(added.end()));
  for (size_t i = nodes_.size() - added.size(); i < nodes_.size(); ++i) table_.Add(*nodes_[i]);
  functions_.merge(assembler.new_functions());
  return ++version_;
}

const Node& Graph::FindNode(std::string_view name) const {
  const std::shared_lock lock(mutex_);
  return table_.FindNode(name);
}

Endpoint Graph::FindTensor(std::string_view name) const {
  const std::shared_lock lock(mutex_);
  return table_.FindTensor(name);
}

Graph::Size Graph::size() const {
  const std::shared_lock lock(mutex_);
  return {version_, NodeCount(), std::ssize(functions_)};
}

std::vector<const Node*> Graph::Nodes(int64_t first, int64_t count) const {
  const std::shared_lock lock(mutex_);
  std::vector<const Node*> nodes;
  const int64_t in_base = std::ssize(base_nodes_);
  for (int64_t i = first; i < NodeCount() && std::ssize(nodes) < count; ++i) {
    nodes.push_back((i < in_base ? base_nodes_[i] : nodes_[i - in_base]).get());
  }
  return nodes;
}

}  // namespace graphd::runtime
