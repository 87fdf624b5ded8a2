#include "client/workflow/engine/node.h"

#include <map>

#include "client/workflow/base/text.h"

namespace graphd::workflow {
namespace {

std::map<std::string, NodeType, std::less<>>& Registry() {
  static std::map<std::string, NodeType, std::less<>> types;
  return types;
}

}  // namespace

RegisterNodeTypes::RegisterNodeTypes(std::initializer_list<NodeType> types) {
  for (const NodeType& type : types) Registry().emplace(type.name, type);
}

const NodeType& FindNodeType(const Setting& name, bool variable) {
  Names valid;
  for (const auto& [known, type] : Registry()) {
    const bool fits = variable == (type.build != nullptr);
    if (fits && known == name.Text()) return type;
    if (fits) valid.push_back(known);
  }
  if (Registry().contains(name.text)) {
    name.Refuse("a node of type '{}' belongs under '{}'", name.text,
                variable ? "operations" : "variables");
  }
  name.Refuse("unknown type '{}'{}", name.text, Suggestion(name.text, valid));
}

}  // namespace graphd::workflow
