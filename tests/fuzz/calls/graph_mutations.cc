#include "tests/fuzz/calls/graph_mutations.h"

#include "proto/wire/tensor_codec.h"
#include "runtime/graph/op.h"

namespace graphd::fuzz {
namespace {

using runtime::OpDef;

v1::Attr OddAttribute(const runtime::AttrValue& like, Dice& dice) {
  v1::Attr attr;
  if (std::holds_alternative<bool>(like)) {
    attr.set_flag(dice.OneIn(2));
  } else if (const auto* integer = std::get_if<int64_t>(&like)) {
    attr.set_integer(OddInteger(*integer, dice));
  } else if (const auto* number = std::get_if<double>(&like)) {
    attr.set_number(OddNumber(*number, dice));
  } else if (const auto* text = std::get_if<std::string>(&like)) {
    attr.set_text(*text);
  } else if (std::holds_alternative<DType>(like)) {
    attr.set_dtype(static_cast<v1::DataType>(1 + dice.Below(v1::DataType_MAX)));
  } else {
    v1::Attr::Ints& ints = *attr.mutable_ints();
    for (int i = dice.Below(6); i > 0; --i)
      ints.add_values(dice.OneIn(3) ? OddInteger(1, dice) : 1);
  }
  return attr;
}

void SetAttribute(v1::Node& node, const runtime::AttrSpec& spec, Dice& dice) {
  (*node.mutable_attrs())[std::string(spec.name)] = OddAttribute(spec.fallback, dice);
}

// Takes the tensors that the node has, in their order, and the attributes that fit.
void ChangeOp(v1::Node& node, Dice& dice) {
  static const std::vector<const OpDef*> ops = runtime::PublicOps();
  const OpDef* op = dice.Among(ops);
  for (int tries = dice.Below(40); tries > 0 && std::ssize(op->inputs) != node.inputs_size();
       --tries) {
    op = dice.Among(ops);
  }
  node.set_op(std::string(op->name));
  const auto old = std::move(*node.mutable_attrs());
  node.clear_attrs();
  for (const runtime::AttrSpec* spec : op->attrs) {
    if (const auto found = old.find(std::string(spec->name)); found != old.end()) {
      node.mutable_attrs()->insert(*found);
    } else if (spec->required) {
      SetAttribute(node, *spec, dice);
    }
  }
  while (!node.inputs().empty() && node.inputs_size() < std::ssize(op->inputs)) {
    node.add_inputs(std::string(dice.Among(node.inputs())));
  }
}

// The same shape, but with a negative stride, or with none at all.
std::string AddView(v1::Graph& graph, const std::string& tensor, Dice& dice) {
  const auto add = [&](const char* op, std::initializer_list<std::string> inputs) -> v1::Node& {
    v1::Node& node = *graph.add_nodes();
    node.set_name(fmt::format("v{}", graph.nodes_size()));
    node.set_op(op);
    for (const std::string& input : inputs) node.add_inputs(input);
    return node;
  };
  const auto constant = [&](const Tensor& value) {
    v1::Node& node = add("Const", {});
    wire::Encode(value, *(*node.mutable_attrs())["value"].mutable_tensor());
    return node.name();
  };
  const std::string axis = constant(Tensor::Of<int64_t>({1}, {dice.Below(4) - 2}));
  if (dice.OneIn(2)) return add("ReverseV2", {tensor, axis}).name();
  v1::Node& reduced = add("Max", {tensor, axis});
  (*reduced.mutable_attrs())["keep_dims"].set_flag(true);
  return add("BroadcastTo", {reduced.name(), add("Shape", {tensor}).name()}).name();
}

}  // namespace

void MutateGraph(v1::Graph& graph, Dice& dice) {
  std::vector<v1::Node*> nodes;
  for (v1::Node& node : *graph.mutable_nodes()) {
    if (node.op() != "Const" && node.op() != "Placeholder") nodes.push_back(&node);
  }
  if (nodes.empty()) return;
  v1::Node& node = *dice.Among(nodes);
  const OpDef* op = runtime::TryFindOp(node.op());
  if (op != nullptr && !op->attrs.empty() && dice.OneIn(2)) {
    SetAttribute(node, *dice.Among(op->attrs), dice);
  } else if (!node.inputs().empty() && dice.OneIn(3)) {
    std::string& input = dice.Among(*node.mutable_inputs());
    input = AddView(graph, input, dice);
  } else {
    ChangeOp(node, dice);
  }
}

void Graft(v1::RunRequest& run, v1::RunRequest other, Dice& dice) {
  if (run.fetches().empty()) return;
  const std::string prefix = fmt::format("{}/", run.graph().nodes_size());
  std::vector<std::string*> inputs;
  for (v1::Node& node : *other.mutable_graph()->mutable_nodes()) {
    node.mutable_name()->insert(0, prefix);
    for (std::string& input : *node.mutable_inputs()) inputs.push_back(&input.insert(0, prefix));
    for (std::string& input : *node.mutable_control_inputs()) input.insert(0, prefix);
  }
  if (inputs.empty()) return;
  for (v1::Feed& feed : *other.mutable_feeds()) feed.mutable_tensor()->insert(0, prefix);
  for (v1::Fetch& fetch : *other.mutable_fetches()) fetch.mutable_tensor()->insert(0, prefix);
  *dice.Among(inputs) = dice.Among(run.fetches()).tensor();
  run.clear_fetches();
  other.clear_targets();
  run.MergeFrom(other);
}

}  // namespace graphd::fuzz
