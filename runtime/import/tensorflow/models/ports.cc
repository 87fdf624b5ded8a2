#include "runtime/import/tensorflow/models/ports.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_join.h>

#include <map>
#include <set>

#include "runtime/import/tensorflow/tensors.h"

namespace graphd::runtime::tf_import {
namespace {

constexpr int64_t kMaxOutputs = 1 << 16;

// Null if the model has none, and none was asked for.
const tensorflow::SignatureDef* ChooseSignature(const ModelFile& file, std::string name) {
  Require(file.is_saved_model || name.empty(), kBadRequest, "only a SavedModel has signatures");
  const auto& signatures = file.meta_graph.signature_def();
  std::set<std::string> names;
  for (const auto& signature : signatures) {
    if (!signature.first.starts_with("__saved_model_")) names.insert(signature.first);
  }
  if (name.empty()) {
    if (names.empty()) return nullptr;
    name = names.size() == 1 ? *names.begin() : "serving_default";
  }
  Require(names.contains(name), kUnknownNode, "the model has no signature '{}' among [{}]", name,
          absl::StrJoin(names, ", "));
  return &signatures.at(name);
}

// A signature has no order, so they go by name.
Ports PortsOf(const google::protobuf::Map<std::string, tensorflow::TensorInfo>& infos) {
  Ports ports;
  for (const auto& [name, info] : std::map(infos.begin(), infos.end()))
    ports.Add(name, info.name());
  return ports;
}

bool CanBeFed(const SourceNode& node) {
  if (node.op() != "Placeholder" && node.op() != "PlaceholderV2") return false;
  try {
    return DecodeType(node.attr("dtype").type()) != DType::kResource;
  } catch (const Error&) {
    return false;  // That matters only if an output needs it.
  }
}

Ports Placeholders(const SourceGraph& graph) {
  Ports ports;
  for (const SourceNode& node : graph.nodes().nodes()) {
    if (CanBeFed(node)) ports.Add(node.name(), node.name());
  }
  return ports;
}

// A file does not say how many outputs a node has; that follows from its op and attributes.
int64_t CountOutputs(const SourceNode& node, const Library& library) {
  if (node.op() == "NoOp" || node.op() == "ControlTrigger") return 0;
  if (node.op() == "ShapeN") return node.attr("N").i();
  if (node.op() == "Unpack") return node.attr("num").i();
  for (const char* name : {"num_split", "num_partitions"}) {
    if (node.attr(name).has_i()) return node.attr(name).i();
  }
  if (const OpDef* op = TryFindOp(node.op()); op != nullptr && op->outputs.empty()) return 0;
  for (const char* name : {"Tout", "T"}) {
    if (node.attr(name).has_list()) return node.attr(name).list().type_size();
  }
  if (const auto function = library.find(node.op()); function != library.end()) {
    return std::ssize(function->second->results);
  }
  const OpDef* op = TryFindOp(node.op());
  return op != nullptr ? std::ssize(op->outputs) : 1;
}

// tf.cond leaves Switch nodes, and Identity nodes behind them, that it has no use for.
bool IsLeftOver(const SourceNode& node) {
  const bool is_pivot = node.op() == "Identity" && node.input(0).node->role == Role::kSwitch;
  return is_pivot || node.role == Role::kSwitch || node.op().starts_with("Placeholder");
}

Ports Unconsumed(const SourceGraph& graph) {
  absl::flat_hash_set<const SourceNode*> consumed;
  for (const SourceNode& node : graph.nodes().nodes()) {
    for (const SourceTensor input : node.inputs) consumed.insert(input.node);
    if (node.op() == "NoOp") continue;
    consumed.insert(node.control_inputs.begin(), node.control_inputs.end());
  }
  Ports ports;
  for (const SourceNode& node : graph.nodes().nodes()) {
    if (consumed.contains(&node) || IsLeftOver(node)) continue;
    const int64_t count = CountOutputs(node, graph.library());
    Require(count <= kMaxOutputs - std::ssize(ports.names), kLimitExceeded,
            "the graph has more than {} outputs; name those that you want", kMaxOutputs);
    for (int64_t i = 0; i < count; ++i) {
      const std::string name = i == 0 ? node.name() : fmt::format("{}:{}", node.name(), i);
      ports.Add(name, name);
    }
  }
  return ports;
}

// Each name is one of `usual`, or else a tensor of the graph.
Ports Chosen(const std::vector<std::string>& names, const Ports& usual, const SourceGraph& graph) {
  Ports ports;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(usual.names, name);
    if (found != usual.names.end()) {
      ports.Add(name, usual.tensors[found - usual.names.begin()]);
    } else if (graph.nodes().TryFindNode(name.substr(0, name.find(':'))) != nullptr) {
      ports.Add(name, name);
    } else {
      Fail(kUnknownNode, "the model has no '{}' among its nodes{}{}", name,
           usual.names.empty() ? "" : ", or among ", absl::StrJoin(usual.names, ", "));
    }
  }
  return ports;
}

void RequireDense(const Ports& ports) {
  for (size_t i = 0; i < ports.names.size(); ++i) {
    Require(!ports.tensors[i].empty(), kUnsupported, "'{}' is not a dense tensor", ports.names[i]);
  }
}

}  // namespace

Interface ChooseInterface(const ModelFile& file, const SourceGraph& graph,
                          const ImportOptions& options) {
  Interface interface;
  if (const tensorflow::SignatureDef* signature = ChooseSignature(file, options.signature)) {
    interface = {PortsOf(signature->inputs()), PortsOf(signature->outputs())};
  } else {
    Require(!file.is_saved_model || !options.outputs.empty(), kBadFile,
            "the SavedModel has no signatures; export it with one, or name its outputs");
    interface = {Placeholders(graph), options.outputs.empty() ? Unconsumed(graph) : Ports()};
  }
  if (!options.outputs.empty()) {
    interface.outputs = Chosen(options.outputs, interface.outputs, graph);
  }
  Require(!interface.outputs.names.empty(), kBadFile, "the model has no outputs");
  RequireDense(interface.inputs);
  RequireDense(interface.outputs);
  return interface;
}

}  // namespace graphd::runtime::tf_import
