#include "server/state/graph_reader.h"

#include "proto/wire/tensor_codec.h"
#include "runtime/graph/footprint.h"
#include "runtime/graph/inference.h"
#include "server/decode.h"
#include "server/state/counts.h"

namespace graphd::server::state {

using runtime::Node;

const Node& GraphReader::Scope::Find(int id) const {
  Require(id >= 0 && id < std::ssize(all), kDamaged, "there is no node {}", id);
  return *all[id];
}

runtime::Endpoint GraphReader::Scope::Find(const stored::Endpoint& message) const {
  const Node& node = Find(message.node());
  Require(message.index() >= 0 && message.index() < std::ssize(node.outputs), kDamaged,
          "node '{}' has no output {}", node.name, message.index());
  return {&node, message.index()};
}

void GraphReader::Restore(const stored::Graph& message) {
  std::vector<runtime::FunctionPtr> functions;
  for (const Digest& digest : message.functions()) functions.push_back(GetFunction(digest));
  Scope scope{graph_.Nodes(0, graph_.size().nodes)};
  Append(message.nodes(), scope);
  graph_.Restore(std::move(scope.made), functions, std::move(charge_),
                 CheckedCount(message.version()));
}

runtime::FunctionPtr GraphReader::GetFunction(const Digest& digest) {
  if (const auto known = functions_.find(digest); known != functions_.end()) return known->second;
  Require(++depth_ <= runtime::kMaxFunctionNesting, kDamaged, "functions nest too deeply");
  const auto message = values_.blobs().GetMessage<stored::Function>(digest);
  Scope scope;
  Append(message.nodes(), scope);
  --depth_;
  runtime::Function function{.name = message.name(), .nodes = std::move(scope.made)};
  for (const int id : message.parameters()) function.parameters.push_back(&scope.Find(id));
  for (const auto& result : message.results()) function.results.push_back(scope.Find(result));
  runtime::CheckParameters(function);
  return functions_[digest] = runtime::FinishFunction(std::move(function));
}

void GraphReader::Append(const stored::NodeList& list, Scope& scope) {
  for (const Digest& digest : list.pages()) {
    const auto page = values_.blobs().GetMessage<stored::NodeList>(digest);
    for (const stored::Node& node : page.nodes()) Append(node, scope);
  }
  for (const stored::Node& node : list.nodes()) Append(node, scope);
}

void GraphReader::Append(const stored::Node& message, Scope& scope) {
  workspace_.CheckCancelled();
  auto node = std::make_unique<Node>();
  try {
    node->name = message.name();
    node->op = &runtime::FindOp(message.op());
    node->device = values_.devices().Find(message.device());
    node->id = static_cast<int>(scope.all.size());
    for (const auto& input : message.inputs()) node->inputs.push_back(scope.Find(input));
    for (const int id : message.control_inputs()) node->control_inputs.push_back(&scope.Find(id));
    runtime::NamedAttrs attrs;
    for (const stored::Attr& attr : message.attrs()) attrs.emplace_back(attr.name(), Decode(attr));
    node->attrs = BindAttrs(node->op->attrs, std::move(attrs));
    if (node->Is("Const"))
      node->attrs[0] = graph_.constants().Intern(node->attr(runtime::kValueAttr));
    InferNode(*node, workspace_);
    PropagateConstant(*node, workspace_);
  } catch (const Error& error) {
    throw error.AtNode(message.name(), message.op());
  }
  charge_.Add(Footprint(*node));
  scope.all.push_back(node.get());
  scope.made.push_back(std::move(node));
}

runtime::AttrValue GraphReader::Decode(const stored::Attr& message) {
  switch (message.value_case()) {
    case stored::Attr::kFlag:
      return message.flag();
    case stored::Attr::kInteger:
      return message.integer();
    case stored::Attr::kNumber:
      return message.number();
    case stored::Attr::kText:
      return message.text();
    case stored::Attr::kDtype:
      return wire::Decode(message.dtype());
    case stored::Attr::kShape:
      return wire::Decode(message.shape());
    case stored::Attr::kTensor:
      return values_.Decode(message.tensor());
    case stored::Attr::kFunction:
      return GetFunction(message.function());
    case stored::Attr::kBaseFunction:
      return graph_.FindFunction(message.base_function());
    case stored::Attr::kInts:
      return ToVector(message.ints().values());
    case stored::Attr::kFloats:
      return ToVector(message.floats().values());
    case stored::Attr::kTexts:
      return ToVector(message.texts().values());
    case stored::Attr::VALUE_NOT_SET:
      break;
  }
  Fail(kDamaged, "attribute '{}' has no value", message.name());
}

}  // namespace graphd::server::state
