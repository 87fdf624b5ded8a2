#pragma once

#include <functional>

#include "client/workflow/engine/outcome.h"
#include "client/workflow/file/setting.h"

namespace graphd::workflow {

class Declaration;
class Task;

// What passes along a reference, as a message would call it: "an array".
using Kind = std::string_view;
using Action = std::function<Outcome(Task&)>;

// Everything about one type of node. A variable has `build`, and an operation `prepare`.
struct NodeType {
  std::string_view name;
  Names keys;  // Besides `type` and `template`. "*" stands for any.
  // Reads and checks the settings, and returns the variable's value.
  std::function<std::any(Declaration&)> build;
  // Reads and checks the settings, declares inputs and ports, and returns the work.
  std::function<Action(Declaration&)> prepare;
};

// A constant of this type, at the foot of a file of records, adds them to the registry.
struct RegisterNodeTypes {
  RegisterNodeTypes(std::initializer_list<NodeType> types);
};

// Fails, suggesting another, on an unknown type or one of the other section.
const NodeType& FindNodeType(const Setting& name, bool variable);

struct Port {
  std::string name;
  Kind kind;
};

// A node of a file that has been checked.
struct Node {
  bool is_variable() const { return action == nullptr; }

  std::string name;
  const NodeType* type = nullptr;
  std::vector<const Node*> inputs;  // In the order in which its type asked for them.
  std::vector<Port> ports;
  std::any value;  // Of a variable.
  Action action;   // Of an operation.
};

// ${op:NAME} for a node's first port, or ${op:NAME.PORT}.
struct Reference {
  Kind kind() const { return node->ports[port].kind; }

  const Node* node = nullptr;
  size_t port = 0;
};

}  // namespace graphd::workflow
