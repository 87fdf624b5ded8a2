// Any op of graphd, as a node.

#include "client/workflow/base/text.h"
#include "client/workflow/nodes/arrays.h"
#include "client/workflow/nodes/op_catalogue.h"

namespace graphd::workflow {
namespace {

AttrValue ReadAttribute(const Setting& value, const std::string& kind) {
  if (kind == "bool") return value.Flag();
  if (kind == "int") return value.Integer();
  if (kind == "float") return value.Number();
  if (kind == "string") return value.Text();
  if (kind == "type") return ReadDType(value);
  if (kind == "tensor") return LiteralArray(value, std::nullopt).Value();
  const bool floats = kind == "list(float)";
  if (!floats && kind != "list(int)" && kind != "shape")
    value.Refuse("a workflow cannot give a {}", kind);
  const Tensor list = LiteralArray(value, floats ? DType::kFloat64 : DType::kInt64).Value();
  if (floats) return std::vector(list.data<double>(), list.data<double>() + list.size());
  return std::vector(list.data<int64_t>(), list.data<int64_t>() + list.size());
}

Attrs ReadAttributes(const Setting& written, const OpSignature& op) {
  Names valid;
  for (const auto& attribute : op.attributes) valid.push_back(attribute.first);
  written.AllowOnly(valid);
  Attrs attrs;
  for (const auto& [name, attribute] : op.attributes) {
    if (!attribute.required && written.Find(name) == nullptr) continue;
    attrs.emplace_back(name, ReadAttribute(written[name], attribute.kind));
  }
  return attrs;
}

// An input: another node's array, or else a literal.
struct Operand {
  Setting written;
  std::optional<Reference> reference;
  bool same_type;
};

std::vector<Operand> ReadOperands(Declaration& node, const OpSignature& op) {
  const Setting* inputs = node.settings().Find("inputs");
  const std::vector<Setting> items = inputs != nullptr ? inputs->Items() : std::vector<Setting>();
  const size_t lists = std::ranges::count(op.inputs, true, &OpSignature::Input::is_list);
  if (items.size() + lists < op.inputs.size() || (lists == 0 && items.size() > op.inputs.size())) {
    node.settings().Get("inputs").Refuse("{} takes {}{}, got {}", node["op"].text,
                                         lists > 0 ? "at least " : "",
                                         Counted(op.inputs.size() - lists, "input"), items.size());
  }
  std::vector<Operand> operands;
  for (const Setting& item : items) {
    if (!item.is_reference()) LiteralArray(item, std::nullopt);
    operands.push_back(
        {item, item.is_reference() ? std::optional(node.Input(item, kArray)) : std::nullopt,
         op.InputAt(operands.size(), items.size()).same_type});
  }
  return operands;
}

void AddPorts(Declaration& node, const OpSignature& op) {
  for (const std::string& name : op.outputs) {
    if (!name.ends_with("...")) node.AddPort(name, kArray);
    const int64_t count = name.ends_with("...") ? node.settings().Get("outputs", 1).Integer(1) : 0;
    if (count > UINT16_MAX) node["outputs"].Refuse("{} outputs are too many", count);
    for (int64_t i = 0; i < count; ++i) node.AddPort(std::to_string(i), kArray);
  }
  if (op.outputs.empty()) node["op"].Refuse("{} has no output", node["op"].text);
}

// A literal takes the type of an array that it must agree with.
std::vector<Input> InputsOf(Session& session, const std::vector<Operand>& operands,
                            const std::vector<Output>& fed) {
  std::vector<Input> inputs;
  std::optional<Output> like;
  auto next = fed.begin();
  for (const Operand& operand : operands) {
    if (operand.reference && operand.same_type) like = *next;
    inputs.push_back(operand.reference ? Input(*next++)
                                       : LiteralArray(operand.written, std::nullopt).Value());
  }
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!like || operands[i].reference || !operands[i].same_type) continue;
    inputs[i] = session.Op("ConstLike", {*like}, {{"value", std::get<Tensor>(inputs[i].value)}});
  }
  return inputs;
}

Action Op(Declaration& node) {
  const std::string name = node["op"].Text();
  const OpSignature& op = FindOp(node["op"], node.daemon());
  const Attrs attrs = ReadAttributes(node.settings().Get("attrs"), op);
  const std::vector<Operand> operands = ReadOperands(node, op);
  AddPorts(node, op);
  Setting recipe =
      Setting::List({name, node.settings().Get("attrs"), node.settings().Get("outputs")});
  for (const Operand& operand : operands)
    recipe.items.push_back(operand.reference ? Setting() : operand.written);
  const bool stores = node.settings().Get("cache", true).Flag();

  return [=](Task& task) {
    std::vector<Array> arrays;
    for (const Operand& operand : operands) {
      if (operand.reference) arrays.push_back(task.Input<Array>(*operand.reference));
    }
    return ComputeArrays(task, recipe, arrays, stores, [&](const std::vector<Output>& fed) {
      Session& session = task.services().daemon.session();
      const Output first = session.Op(name, InputsOf(session, operands, fed), attrs);
      std::vector<Output> outputs;
      for (int i = 0; i < std::ssize(task.node().ports); ++i) outputs.push_back(first.output(i));
      return outputs;
    });
  };
}

const RegisterNodeTypes kTypes{
    {.name = "op", .keys = {"op", "inputs", "attrs", "outputs", "cache"}, .prepare = Op},
};

}  // namespace
}  // namespace graphd::workflow
