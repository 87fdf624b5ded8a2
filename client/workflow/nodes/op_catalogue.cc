#include "client/workflow/nodes/op_catalogue.h"

#include "client/cpp/connection.h"

namespace graphd::workflow {
namespace {

std::map<std::string, OpSignature> ListOps(const std::string& target) {
  const auto response =
      client::Connection(target).Call(&client::Stub::ListOps, v1::ListOpsRequest());
  std::map<std::string, OpSignature> ops;
  for (const auto& op : response.ops()) {
    OpSignature& signature = ops[op.name()];
    for (const auto& input : op.inputs())
      signature.inputs.push_back({input.list(), input.same_type()});
    signature.outputs.assign(op.outputs().begin(), op.outputs().end());
    for (const auto& attribute : op.attributes()) {
      signature.attributes[attribute.name()] = {attribute.kind(),
                                                attribute.default_value().empty()};
    }
  }
  return ops;
}

}  // namespace

const OpSignature::Input& OpSignature::InputAt(size_t index, size_t count) const {
  const size_t list = std::ranges::find(inputs, true, &Input::is_list) - inputs.begin();
  if (index < list) return inputs[index];
  return count - index < inputs.size() - list ? inputs[inputs.size() - (count - index)]
                                              : inputs[list];
}

const OpSignature& FindOp(const Setting& name, Daemon& daemon) {
  const auto& ops = daemon.Once("ops", [&] { return ListOps(daemon.session().target()); });
  Names valid;
  for (const auto& op : ops) valid.push_back(op.first);
  return ops.at(name.Choice(valid));
}

}  // namespace graphd::workflow
