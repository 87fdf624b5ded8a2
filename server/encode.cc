#include "server/encode.h"

#include "proto/wire/failure.h"

namespace graphd::server {

std::string NameOf(runtime::Endpoint tensor, Naming naming) {
  std::string name = wire::AsUtf8(tensor.node->name);
  if (naming == Naming::kNumbered) name += fmt::format("#{}", tensor.node->id);
  return tensor.index == 0 ? name : fmt::format("{}:{}", name, tensor.index);
}

void Encode(const runtime::TensorType& type, v1::TensorType& message) {
  message.set_dtype(wire::Encode(type.dtype));
  wire::Encode(type.shape, *message.mutable_shape());
}

void Encode(std::string handle, const Tensor& tensor, const runtime::DeviceSet& devices,
            v1::Handle& message) {
  message.set_name(std::move(handle));
  message.set_dtype(wire::Encode(tensor.dtype()));
  wire::Encode(tensor.shape(), *message.mutable_shape());
  message.set_device(devices[tensor.device()].name());
}

void Encode(runtime::Fetched fetched, wire::Form form, const runtime::DeviceSet& devices,
            v1::Result& message) {
  if (fetched.handle.empty()) return wire::Encode(fetched.value, *message.mutable_value(), form);
  Encode(std::move(fetched.handle), fetched.value, devices, *message.mutable_handle());
}

void Encode(const runtime::ModelNames& names, const runtime::Graph& graph, v1::Model& message) {
  const auto encode = [&](const runtime::ModelNames::Port& port, v1::Model::Port& encoded) {
    encoded.set_name(port.name);
    encoded.set_tensor(port.tensor);
    Encode(graph.FindTensor(port.tensor).type(), *encoded.mutable_type());
  };
  message.set_function(names.function);
  for (const auto& port : names.inputs) encode(port, *message.add_inputs());
  for (const auto& port : names.outputs) encode(port, *message.add_outputs());
}

void Encode(const runtime::Trace& trace, v1::Trace& message) {
  for (const runtime::Trace::Event& event : trace.events) {
    v1::Trace::Event& encoded = *message.add_events();
    encoded.set_node(wire::AsUtf8(event.node));
    encoded.set_op(std::string(event.op));
    encoded.set_device(std::string(event.device));
    encoded.set_start_ns(event.start.count());
    encoded.set_duration_ns(event.duration.count());
    encoded.set_fused_with_next(event.fused_with_next);
  }
  message.set_truncated(trace.truncated);
}

void Encode(const runtime::SessionStats& stats, v1::SessionStats& message) {
  message.set_graph_version(stats.graph.version);
  message.set_nodes(stats.graph.nodes);
  message.set_functions(stats.graph.functions);
  message.set_variables(stats.variables);
  message.set_handles(stats.handles.handles);
  message.set_handle_bytes(stats.handles.bytes);
  message.set_memory_bytes(stats.memory_bytes);
  message.set_bookkeeping_bytes(stats.bookkeeping_bytes);
  message.set_partial_runs(stats.partial_runs);
  message.set_cached_plans(stats.plans.plans);
  message.set_plan_cache_hits(stats.plans.hits);
  message.set_plan_cache_misses(stats.plans.misses);
  message.set_steps(stats.steps);
  message.set_nodes_executed(stats.nodes_executed);
  message.set_products_shared(stats.products_shared);
}

void Encode(const runtime::Node& node, Naming naming, const runtime::DeviceSet& devices,
            v1::DescribeSessionResponse::NodeInfo& message) {
  message.set_name(NameOf({&node}, naming));
  message.set_op(std::string(node.op->name));
  for (const runtime::Endpoint input : node.inputs) message.add_inputs(NameOf(input, naming));
  for (const runtime::Node* input : node.control_inputs) {
    message.add_control_inputs(NameOf({input}, naming));
  }
  for (const runtime::Function* callee : node.Callees()) {
    if (callee != nullptr) message.add_functions(wire::AsUtf8(callee->name));
  }
  if (node.device) message.set_device(devices[*node.device].name());
  for (const runtime::TensorType& type : node.outputs) Encode(type, *message.add_outputs());
}

void Encode(const runtime::OpDef& op, v1::ListOpsResponse::Op& message) {
  message.set_name(std::string(op.name));
  message.set_doc(std::string(op.doc));
  message.set_stateful(op.Has(runtime::kStateful));
  for (const runtime::Arg& arg : op.inputs) {
    v1::ListOpsResponse::Input& input = *message.add_inputs();
    input.set_name(std::string(arg.name));
    input.set_types(ToString(arg.types));
    input.set_list((arg.flags & runtime::kList) != 0);
    input.set_same_type((arg.flags & runtime::kT) != 0);
  }
  for (const std::string_view output : op.outputs) message.add_outputs(std::string(output));
  for (const runtime::AttrSpec* spec : op.attrs) {
    v1::ListOpsResponse::Attribute& attribute = *message.add_attributes();
    attribute.set_name(std::string(spec->name));
    attribute.set_kind(std::string(runtime::KindName(spec->fallback)));
    if (!spec->required) attribute.set_default_value(runtime::ToString(spec->fallback));
  }
}

}  // namespace graphd::server
