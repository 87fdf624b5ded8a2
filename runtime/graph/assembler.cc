#include "runtime/graph/assembler.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <numeric>

#include "runtime/graph/footprint.h"
#include "runtime/graph/inference.h"

namespace graphd::runtime {
namespace {

constexpr size_t kMaxNameBytes = 1024;

using SpecIndex = absl::flat_hash_map<absl::string_view, int>;

SpecIndex IndexByName(const std::vector<NodeSpec>& specs, const NodeTable& existing) {
  SpecIndex index(specs.size());
  for (int i = 0; i < std::ssize(specs); ++i) {
    const std::string& name = specs[i].name;
    Require(!name.empty() && name.size() <= kMaxNameBytes && name.find(':') == std::string::npos,
            kBadRequest, "a node's name has 1 to {} bytes and no colon, got '{}'", kMaxNameBytes,
            name);
    Require(index.emplace(name, i).second && existing.TryFind(name) == nullptr, kNameTaken,
            "there is a node '{}' already", name);
  }
  return index;
}

std::vector<int> PositionsOf(const std::vector<NodeSpec>& specs) {
  std::vector<int> positions(specs.size());
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

// The positions of `specs`, in the `preferred` order except that each comes after its inputs.
std::vector<int> InputsFirst(const std::vector<NodeSpec>& specs, const SpecIndex& index,
                             const std::vector<int>& preferred) {
  enum class Mark : uint8_t { kNew, kOpen, kDone };
  struct Visit {
    int spec;
    size_t next_input = 0;
  };
  std::vector<Mark> marks(specs.size());
  std::vector<int> order;
  std::vector<Visit> path;
  const auto enter = [&](int spec) {
    if (marks[spec] == Mark::kOpen) {
      throw Error(kCycle,
                  fmt::format("it is part of a cycle, through '{}'", specs[path.back().spec].name))
          .AtNode(specs[spec].name, specs[spec].op);
    }
    if (marks[spec] == Mark::kDone) return;
    marks[spec] = Mark::kOpen;
    path.push_back({spec});
  };
  for (const int root : preferred) {
    for (enter(root); !path.empty();) {
      const NodeSpec& spec = specs[path.back().spec];
      const size_t next = path.back().next_input++;
      if (next == spec.inputs.size() + spec.control_inputs.size()) {
        marks[path.back().spec] = Mark::kDone;
        order.push_back(path.back().spec);
        path.pop_back();
        continue;
      }
      const std::string_view name =
          NodeNameOf(next < spec.inputs.size() ? spec.inputs[next]
                                               : spec.control_inputs[next - spec.inputs.size()]);
      const auto found = index.find(absl::string_view(name.data(), name.size()));
      if (found != index.end()) enter(found->second);
    }
  }
  return order;
}

// A stateless node that is listed before its inputs may have drawn one effect ahead of another.
void RestoreOrderOfEffects(const std::vector<NodeSpec>& specs, const NodeTable& table,
                           NodeList& nodes) {
  const auto id_of = [&](int position) { return table.FindNode(specs[position].name).id; };
  std::vector<int> preferred = PositionsOf(specs);
  const auto effects_end =
      std::stable_partition(preferred.begin(), preferred.end(),
                            [&](int position) { return nodes[id_of(position)]->stateful; });
  if (std::ranges::is_sorted(preferred.begin(), effects_end, {}, id_of)) return;

  NodeList ordered;
  for (const int position : InputsFirst(specs, IndexByName(specs, NodeTable()), preferred)) {
    ordered.push_back(std::move(nodes[id_of(position)]));
  }
  nodes = std::move(ordered);
  for (int id = 0; id < std::ssize(nodes); ++id) nodes[id]->id = id;
}

int64_t FootprintWithCallees(const Function& function, absl::flat_hash_set<const Function*>& seen) {
  int64_t bytes = 0;
  for (const auto& node : function.nodes) {
    bytes += Footprint(*node);
    for (const Function* callee : node->Callees()) {
      if (seen.insert(callee).second) bytes += FootprintWithCallees(*callee, seen);
    }
  }
  return bytes;
}

}  // namespace

void CheckParameters(const Function& function) {
  absl::flat_hash_set<const Node*> parameters;
  for (const Node* parameter : function.parameters) {
    Require(parameter->Is("Placeholder") && parameters.insert(parameter).second, kBadRequest,
            "parameter '{}' must be a Placeholder, and listed once", parameter->name);
  }
  for (const auto& node : function.nodes) {
    Require(!node->Is("Placeholder") || parameters.contains(node.get()), kBadRequest,
            "Placeholder '{}' is not among the parameters", node->name);
  }
}

void Assembler::Define(FunctionSpec spec) {
  Function function{.name = spec.name};
  try {
    NodeTable table;
    function.nodes = Assemble(spec.nodes, table, 0);
    RestoreOrderOfEffects(spec.nodes, table, function.nodes);
    for (const auto& name : spec.parameters) function.parameters.push_back(&table.FindNode(name));
    for (const auto& name : spec.results) function.results.push_back(table.FindTensor(name));
    CheckParameters(function);
  } catch (const Error& error) {
    throw error.Within(fmt::format("function '{}'", spec.name));
  }
  List(std::move(function));
}

void Assembler::Define(Function function) {
  absl::flat_hash_set<const Function*> seen;
  charge_.Add(FootprintWithCallees(function, seen));
  for (const auto& node : function.nodes) InternConstant(*node);
  List(std::move(function));
}

void Assembler::List(Function function) {
  const std::string name = function.name;
  Require(!name.empty(), kBadRequest, "a function needs a name");
  Require(!TryFindFunction(name), kNameTaken, "there is a function '{}' already", name);
  charge_.Add(static_cast<int64_t>(2 * (sizeof function + name.size()) +
                                   function.results.size() * sizeof(Endpoint)));
  new_functions_.emplace(name, FinishFunction(std::move(function)));
}

NodeList Assembler::Assemble(std::vector<NodeSpec>& specs, NodeTable& table, int first_id) {
  NodeList nodes;
  nodes.reserve(specs.size());
  table.Reserve(specs.size());
  for (const int position : InputsFirst(specs, IndexByName(specs, table), PositionsOf(specs))) {
    workspace_.CheckCancelled();
    NodeSpec& spec = specs[position];
    try {
      nodes.push_back(MakeNode(spec, table));
    } catch (const Error& error) {
      throw error.AtNode(spec.name, spec.op);
    }
    charge_.Add(Footprint(*nodes.back()));
    nodes.back()->id = first_id++;
    table.Add(*nodes.back());
  }
  return nodes;
}

std::unique_ptr<Node> Assembler::MakeNode(NodeSpec& spec, const NodeTable& table) {
  Require(!spec.op.starts_with('_'), kUnknownOp, "op '{}' is for the daemon's own use", spec.op);
  auto node = std::make_unique<Node>();
  node->name = spec.name;
  node->op = &FindOp(spec.op);
  node->device = spec.device;
  for (const std::string& input : spec.inputs) node->inputs.push_back(table.FindTensor(input));
  for (const std::string& input : spec.control_inputs) {
    node->control_inputs.push_back(&table.FindNode(input));
  }
  ResolveFunctions(*node->op, spec.attrs);
  node->attrs = BindAttrs(node->op->attrs, std::move(spec.attrs));
  InternConstant(*node);
  InferNode(*node, workspace_);
  PropagateConstant(*node, workspace_);
  return node;
}

void Assembler::ResolveFunctions(const OpDef& op, NamedAttrs& attrs) const {
  for (auto& [name, value] : attrs) {
    const auto* function_name = std::get_if<std::string>(&value);
    const auto spec = std::ranges::find(op.attrs, name, &AttrSpec::name);
    if (function_name == nullptr || spec == op.attrs.end()) continue;
    if (!std::holds_alternative<FunctionPtr>((*spec)->fallback)) continue;
    FunctionPtr function = TryFindFunction(*function_name);
    Require(function != nullptr, kUnknownNode, "there is no function '{}'", *function_name);
    value = std::move(function);
  }
}

void Assembler::InternConstant(Node& node) {
  if (!node.Is("Const")) return;
  node.attrs[0] = constants_.Intern(node.attr(kValueAttr));
}

FunctionPtr Assembler::TryFindFunction(const std::string& name) const {
  for (const FunctionTable* table : {&old_functions_, &new_functions_}) {
    if (const auto found = table->find(name); found != table->end()) return found->second;
  }
  return nullptr;
}

}  // namespace graphd::runtime
