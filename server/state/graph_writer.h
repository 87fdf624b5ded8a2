#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <vector>

#include "runtime/graph/graph.h"
#include "server/state/value_codec.h"

namespace graphd::server::state {

// Turns nodes and functions into their stored form. It remembers what it has put, which must
// therefore stay in the sink, and outlive this writer.
class GraphWriter {
 public:
  // Without `devices`, the nodes lose theirs. The reader will have `base` too, if it is given.
  explicit GraphWriter(BlobSink& blobs, const runtime::DeviceSet* devices = nullptr,
                       const runtime::Graph* base = nullptr, const MemoryAccount* owner = nullptr);

  // The graph as it was at `size`. Each call costs what the same graph has gained since the last.
  stored::Graph Encode(const runtime::Graph& graph, runtime::Graph::Size size);
  Digest Put(const runtime::Function& function);

 private:
  // Puts whole pages, and leaves the rest in `list`.
  void Append(std::span<const runtime::Node* const> nodes, stored::NodeList& list);
  void Encode(const runtime::Node& node, stored::Node& message);
  void Encode(const runtime::AttrValue& value, stored::Attr& message);

  BlobSink& blobs_;
  const runtime::DeviceSet* const devices_;
  const MemoryAccount* const owner_;
  std::vector<runtime::FunctionPtr> base_functions_;
  int64_t next_node_ = 0;
  stored::NodeList nodes_;  // Of the graph, up to next_node_.
  absl::flat_hash_map<const runtime::Function*, Digest> functions_;
};

}  // namespace graphd::server::state
