#include "graphd/model.h"

#include <absl/strings/str_join.h>

#include "client/cpp/session_core.h"

namespace graphd {

const Output& Ports::operator[](std::string_view name) const {
  for (const Port& port : ports_) {
    if (port.name == name) return port.tensor;
  }
  Fail(kUnknownNode, "the model has no '{}' among {}", name,
       absl::StrJoin(ports_, ", ", [](std::string* out, const Port& port) { *out += port.name; }));
}

Ports Model::operator()(const std::map<std::string, Output>& arguments) const {
  for (const auto& argument : arguments) inputs[argument.first];
  std::vector<Input> ordered;
  for (const Ports::Port& input : inputs) {
    const auto found = arguments.find(input.name);
    Require(found != arguments.end(), kMissingFeed, "the model's input '{}' is missing",
            input.name);
    ordered.emplace_back(found->second);
  }
  std::vector<Ports::Port> results(outputs.begin(), outputs.end());
  if (results.empty()) return Ports();
  const Output call = results[0].tensor.session().AddNode("Call", ordered, {{"f", function}});
  for (int i = 0; i < std::ssize(results); ++i) results[i].tensor = call.output(i);
  return Ports(std::move(results));
}

}  // namespace graphd
