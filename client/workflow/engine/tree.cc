#include "client/workflow/engine/tree.h"

#include <set>

namespace graphd::workflow {
namespace {

void PrintBranch(const Pass& pass, const Node& node, const std::string& lead,
                 const std::string& indent, std::set<const Node*>& shown) {
  const Step& step = pass.StepOf(node);
  const bool first = shown.insert(&node).second;
  const std::string& note = step.outcome.note;
  pass.services().console.Say(node.is_variable()
                                  ? fmt::format("{}{} ({})", lead, node.name, node.type->name)
                                  : fmt::format("{}{} ({}): {}{}", lead,
                                                step.folder.filename().string(), node.type->name,
                                                first ? ToString(step.outcome.status) : "as above",
                                                first && !note.empty() ? ", " + note : ""));
  if (!first || node.is_variable()) return;
  for (const Node* input : node.inputs) {
    const bool last = input == node.inputs.back();
    PrintBranch(pass, *input, indent + (last ? "└─ " : "├─ "), indent + (last ? "   " : "│  "),
                shown);
  }
}

}  // namespace

void PrintTree(const Pass& pass) {
  std::set<const Node*> shown;
  pass.services().console.Say(pass.options().folder.string());
  PrintBranch(pass, *pass.steps().back().node, "└─ ", "   ", shown);
}

}  // namespace graphd::workflow
