#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/graph/node.h"

namespace graphd::runtime {

// A node as a client describes it: everything by name, nothing checked yet.
struct NodeSpec {
  std::string name;
  std::string op;
  std::vector<std::string> inputs;  // "node" or "node:1".
  std::vector<std::string> control_inputs;
  NamedAttrs attrs;  // A function is given by its name.
  std::optional<DeviceId> device;
};

struct FunctionSpec {
  std::string name;
  std::vector<NodeSpec> nodes;
  std::vector<std::string> parameters;  // The Placeholders among `nodes`.
  std::vector<std::string> results;
};

// Additions to a graph. Nodes come in any order; a function comes after those that it calls.
struct Extension {
  std::vector<Function> imported;
  std::vector<FunctionSpec> functions;
  std::vector<NodeSpec> nodes;
};

}  // namespace graphd::runtime
