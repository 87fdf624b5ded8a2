#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>
#include <vector>

#include "runtime/core/charge.h"
#include "runtime/graph/constant_pool.h"
#include "runtime/graph/extension.h"
#include "runtime/graph/node_table.h"
#include "runtime/kernels/workspace.h"

namespace graphd::runtime {

using FunctionTable = absl::flat_hash_map<std::string, FunctionPtr>;

// Fails unless its parameters are its Placeholders.
void CheckParameters(const Function& function);

// Turns the parts of an extension into checked nodes and functions, and changes no graph. It adds
// each to `charge` as it goes, since a few bytes of a request can make a large node.
class Assembler {
 public:
  Assembler(const FunctionTable& functions, ConstantPool& constants, Charge& charge,
            const kernels::Workspace& workspace)
      : old_functions_(functions), constants_(constants), charge_(charge), workspace_(workspace) {}

  void Define(FunctionSpec spec);
  void Define(Function function);
  FunctionTable& new_functions() { return new_functions_; }

  // The nodes, each after its inputs and numbered from `first_id`. Adds them to `table`.
  NodeList Assemble(std::vector<NodeSpec>& specs, NodeTable& table, int first_id);

 private:
  std::unique_ptr<Node> MakeNode(NodeSpec& spec, const NodeTable& table);
  void ResolveFunctions(const OpDef& op, NamedAttrs& attrs) const;
  void List(Function function);
  void InternConstant(Node& node);
  FunctionPtr TryFindFunction(const std::string& name) const;

  const FunctionTable& old_functions_;
  FunctionTable new_functions_;
  ConstantPool& constants_;
  Charge& charge_;
  const kernels::Workspace& workspace_;
};

}  // namespace graphd::runtime
