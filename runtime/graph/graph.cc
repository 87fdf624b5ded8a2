#include "runtime/graph/graph.h"

#include <algorithm>

namespace graphd::runtime {

void RequireNodesWithin(int64_t max_nodes, int64_t nodes) {
  Require(nodes <= max_nodes, kLimitExceeded, "a graph has at most {} nodes (--max-nodes)",
          max_nodes);
}

Graph::Graph(const Graph* base, const Account& account, int64_t max_nodes)
    : max_nodes_(max_nodes),
      charge_(account),
      constants_(base != nullptr ? &base->constants_ : nullptr) {
  if (base == nullptr) return;
  base_nodes_ = base->nodes_;
  table_ = NodeTable(&base->table_);
  functions_ = base->functions_;
}

int64_t Graph::Extend(Extension extension, const kernels::Workspace& workspace) {
  const std::lock_guard one_at_a_time(extend_mutex_);
  size_t in_functions = nodes_in_functions_;
  for (const Function& function : extension.imported) in_functions += function.nodes.size();
  for (const FunctionSpec& function : extension.functions) in_functions += function.nodes.size();
  RequireNodesWithin(max_nodes_,
                     NodeCount() + static_cast<int64_t>(extension.nodes.size() + in_functions));
  Charge charge(charge_.account());
  Assembler assembler(functions_, constants_, charge, workspace);
  for (Function& function : extension.imported) assembler.Define(std::move(function));
  for (FunctionSpec& function : extension.functions) assembler.Define(std::move(function));
  NodeTable new_table(&table_);
  NodeList added = assembler.Assemble(extension.nodes, new_table, static_cast<int>(NodeCount()));
  Publish(std::move(added), assembler.new_functions(), std::move(charge), version_ + 1);
  return version_;
}

void Graph::Restore(NodeList nodes, const std::vector<FunctionPtr>& functions, Charge charge,
                    int64_t version) {
  const std::lock_guard one_at_a_time(extend_mutex_);
  FunctionTable table;
  for (const FunctionPtr& function : functions) table.emplace(function->name, function);
  Publish(std::move(nodes), table, std::move(charge), version);
}

void Graph::Publish(NodeList nodes, FunctionTable& functions, Charge charge, int64_t version) {
  const std::lock_guard lock(mutex_);
  // Room is made first, so that nothing can fail halfway.
  table_.Reserve(nodes.size());
  functions_.reserve(functions_.size() + functions.size());
  nodes_.insert(nodes_.end(), std::make_move_iterator(nodes.begin()),
                std::make_move_iterator(nodes.end()));
  for (size_t i = nodes_.size() - nodes.size(); i < nodes_.size(); ++i) table_.Add(*nodes_[i]);
  for (const auto& [name, function] : functions) {
    nodes_in_functions_ += function->nodes.size();
    function_versions_.emplace_back(function, version);
  }
  functions_.merge(functions);
  charge_.Absorb(std::move(charge));
  version_ = version;
}

FunctionPtr Graph::FindFunction(const std::string& name) const {
  const std::shared_lock lock(mutex_);
  const auto found = functions_.find(name);
  Require(found != functions_.end(), kUnknownNode, "there is no function '{}'", name);
  return found->second;
}

std::vector<FunctionPtr> Graph::Functions(int64_t version) const {
  std::vector<FunctionPtr> functions;
  const std::shared_lock lock(mutex_);
  for (const auto& [function, since] : function_versions_) {
    if (since <= version) functions.push_back(function);
  }
  std::ranges::sort(functions, {}, &Function::name);
  return functions;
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
