#include "runtime/graph/node.h"

#include <algorithm>

namespace graphd::runtime {

void TensorType::Check(const Tensor& tensor, std::string_view role, std::string_view name) const {
  Require(tensor.dtype() == dtype, kTypeMismatch, "{} '{}' must be of type {}, got {}", role, name,
          dtype, tensor.dtype());
  Require(shape.Admits(tensor.shape()), kShapeMismatch, "{} '{}' must have shape {}, got {}", role,
          name, shape, tensor.shape());
}

const Tensor* Endpoint::constant() const {
  return node->Is("Const") ? &node->attr(kValueAttr) : node->known_value.get();
}

const AttrValue& Node::AttrOf(const AttrSpec& spec) const {
  for (size_t i = 0; i < attrs.size(); ++i) {
    if (op->attrs[i] == &spec) return attrs[i];
  }
  Fail(kInternal, "the record of {} does not list attribute '{}'", op->name, spec.name);
}

const AttrValue& Node::AttrNamed(std::string_view attr_name) const {
  const auto found = std::ranges::find(op->attrs, attr_name, &AttrSpec::name);
  Require(found != op->attrs.end(), kInternal, "{} has no attribute '{}'", op->name, attr_name);
  return attrs[found - op->attrs.begin()];
}

std::vector<const Function*> Node::Callees() const {
  std::vector<const Function*> callees;
  for (const AttrValue& value : attrs) {
    if (const auto* function = std::get_if<FunctionPtr>(&value)) callees.push_back(function->get());
  }
  return callees;
}

Endpoints OutputsOf(const Node& node) {
  Endpoints outputs;
  for (int i = 0; i < std::ssize(node.outputs); ++i) outputs.push_back({&node, i});
  return outputs;
}

FunctionPtr FinishFunction(Function function) {
  for (const auto& node : function.nodes) {
    function.stateful |= node->stateful;
    for (const Function* callee : node->Callees()) {
      function.nesting = std::max(function.nesting, callee->nesting + 1);
    }
  }
  Require(function.nesting <= kMaxFunctionNesting, kLimitExceeded,
          "function '{}' nests calls more than {} deep", function.name, kMaxFunctionNesting);
  return std::make_shared<const Function>(std::move(function));
}

}  // namespace graphd::runtime
