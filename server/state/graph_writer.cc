#include "server/state/graph_writer.h"

#include <algorithm>

#include "proto/wire/tensor_codec.h"

namespace graphd::server::state {
namespace {

void EncodeEndpoint(runtime::Endpoint endpoint, stored::Endpoint& message) {
  message.set_node(endpoint.node->id);
  message.set_index(endpoint.index);
}

}  // namespace

GraphWriter::GraphWriter(BlobSink& blobs, const runtime::DeviceSet* devices,
                         const runtime::Graph* base, const MemoryAccount* owner)
    : blobs_(blobs), devices_(devices), owner_(owner) {
  if (base == nullptr) return;
  base_functions_ = base->Functions();
  next_node_ = base->size().nodes;
}

stored::Graph GraphWriter::Encode(const runtime::Graph& graph, runtime::Graph::Size size) {
  Append(graph.Nodes(next_node_, size.nodes - next_node_), nodes_);
  next_node_ = size.nodes;
  stored::Graph message;
  message.set_version(size.version);
  *message.mutable_nodes() = nodes_;
  for (const auto& function : graph.Functions(size.version)) message.add_functions(Put(*function));
  return message;
}

Digest GraphWriter::Put(const runtime::Function& function) {
  if (const auto known = functions_.find(&function); known != functions_.end()) {
    return known->second;
  }
  stored::Function message;
  message.set_name(function.name);
  std::vector<const runtime::Node*> nodes;
  for (const auto& node : function.nodes) nodes.push_back(node.get());
  Append(nodes, *message.mutable_nodes());
  for (const runtime::Node* parameter : function.parameters) message.add_parameters(parameter->id);
  for (const runtime::Endpoint result : function.results) {
    EncodeEndpoint(result, *message.add_results());
  }
  const Digest digest = blobs_.PutMessage(message);
  return functions_[&function] = digest;
}

void GraphWriter::Append(std::span<const runtime::Node* const> nodes, stored::NodeList& list) {
  for (const runtime::Node* node : nodes) {
    stored::Node& message = *list.add_nodes();
    Encode(*node, message);
    if (list.nodes_size() < kNodesPerPage && message.ByteSizeLong() < kLargeNodeBytes) continue;
    stored::NodeList page;
    page.mutable_nodes()->Swap(list.mutable_nodes());
    list.add_pages(blobs_.PutMessage(page));
  }
}

void GraphWriter::Encode(const runtime::Node& node, stored::Node& message) {
  message.set_name(node.name);
  message.set_op(std::string(node.op->name));
  for (size_t i = 0; i < node.attrs.size(); ++i) {
    stored::Attr& attr = *message.add_attrs();
    attr.set_name(std::string(node.op->attrs[i]->name));
    Encode(node.attrs[i], attr);
    if (attr.value_case() == stored::Attr::VALUE_NOT_SET) message.mutable_attrs()->RemoveLast();
  }
  for (const runtime::Endpoint input : node.inputs) EncodeEndpoint(input, *message.add_inputs());
  for (const runtime::Node* input : node.control_inputs) message.add_control_inputs(input->id);
  if (node.device && devices_ != nullptr) message.set_device((*devices_)[*node.device].name());
}

// An optional type, tensor or function that is absent leaves the message without a value.
void GraphWriter::Encode(const runtime::AttrValue& value, stored::Attr& message) {
  std::visit(
      [&]<class T>(const T& held) {
        if constexpr (std::is_same_v<T, bool>) {
          message.set_flag(held);
        } else if constexpr (std::is_same_v<T, int64_t>) {
          message.set_integer(held);
        } else if constexpr (std::is_same_v<T, double>) {
          message.set_number(held);
        } else if constexpr (std::is_same_v<T, std::string>) {
          message.set_text(held);
        } else if constexpr (std::is_same_v<T, DType>) {
          if (held != DType{}) message.set_dtype(wire::Encode(held));
        } else if constexpr (std::is_same_v<T, Shape>) {
          wire::Encode(held, *message.mutable_shape());
        } else if constexpr (std::is_same_v<T, Tensor>) {
          if (held) EncodeAlone(held, blobs_, *message.mutable_tensor(), owner_);
        } else if constexpr (std::is_same_v<T, runtime::FunctionPtr>) {
          if (std::ranges::count(base_functions_, held) > 0) {
            message.set_base_function(held->name);
          } else if (held) {
            message.set_function(Put(*held));
          }
        } else if constexpr (std::is_same_v<T, std::vector<int64_t>>) {
          message.mutable_ints()->mutable_values()->Assign(held.begin(), held.end());
        } else if constexpr (std::is_same_v<T, std::vector<double>>) {
          message.mutable_floats()->mutable_values()->Assign(held.begin(), held.end());
        } else {
          message.mutable_texts()->mutable_values()->Assign(held.begin(), held.end());
        }
      },
      value);
}

}  // namespace graphd::server::state
