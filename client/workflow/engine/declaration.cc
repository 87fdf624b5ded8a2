#include "client/workflow/engine/declaration.h"

#include <algorithm>

#include "client/workflow/base/text.h"
#include "client/workflow/engine/checker.h"

namespace graphd::workflow {
namespace {

using Form = Setting::Form;

size_t PortIndex(const Node& node, const Setting& reference, bool needed) {
  if (reference.form == Form::kStructures || reference.text == node.name) return 0;
  const std::string name = reference.text.substr(node.name.size() + 1);
  Names names;
  for (const Port& port : node.ports) names.push_back(port.name);
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return found - names.begin();
  if (!needed) return 0;  // The outputs of a model that nobody needs are not known.
  reference.Refuse("'{}' has no output '{}'{}", node.name, name, Suggestion(name, names));
}

}  // namespace

Daemon& Declaration::daemon() const { return checker_.services().daemon; }

Reference Declaration::Input(const Setting& reference, Kind kind) {
  const Reference input = Refer(reference, kind);
  DependOn(*input.node);
  return input;
}

Reference Declaration::Refer(const Setting& reference, Kind kind) {
  const Node* node = nullptr;
  if (reference.form == Form::kStructures) {
    Setting file(reference.text);
    file.place = reference.place;
    Setting settings = Setting::Map({{"fname", file}});
    settings.key = "structure";
    node = &checker_.Inline(settings, FindNodeType("read_stru", false), needed_);
  } else if (reference.form == Form::kOperation) {
    node = &checker_.Find(reference);
  } else {
    if (reference.is_reference()) checker_.Find(reference);
    reference.Refuse("'{}' must refer to an operation, as ${{op:NAME}}", reference.key);
  }
  if (node->ports.empty()) reference.Refuse("'{}' has no output", node->name);
  const Reference found{node, PortIndex(*node, reference, needed_)};
  if (!kind.empty() && found.kind() != kind) {
    reference.Refuse("'{}' must be {}, but '{}' gives {}", reference.key, kind, reference.text,
                     found.kind());
  }
  return found;
}

void Declaration::DependOn(const Node& node) {
  if (std::ranges::count(node_.inputs, &node) == 0) node_.inputs.push_back(&node);
}

const Node& Declaration::FindVariable(const Setting& setting, std::string_view type) {
  const bool by_name = setting.form == Form::kVariable || setting.form == Form::kOperation;
  if (!by_name && setting.form != Form::kMap) {
    setting.Refuse("'{}' must refer to a {}, as ${{vx:NAME}}", setting.key, type);
  }
  const Node& node = by_name
                         ? checker_.Find(setting)
                         : checker_.Inline(setting, FindNodeType(std::string(type), true), needed_);
  if (node.type->name != type) {
    setting.Refuse("'{}' must be a {}, but '{}' is a {}", setting.key, type, node.name,
                   node.type->name);
  }
  DependOn(node);
  return node;
}

fs::path Declaration::File(const Setting& path) const {
  fs::path file = path.Text();
  std::error_code ignored;
  if (fs::exists(file, ignored)) return file;
  Names beside;
  for (const auto& entry :
       fs::directory_iterator(fs::absolute(file, ignored).parent_path(), ignored)) {
    if (entry.path().extension() != file.extension()) continue;
    beside.push_back(file.parent_path() / entry.path().filename());
  }
  Unavailable(path, fmt::format("there is no file '{}'{}", path.text,
                                beside.empty() ? "" : Suggestion(path.text, beside)));
  return file;
}

fs::path Declaration::OutputFile(const Setting& path) const {
  fs::path file = path.Text();
  if (std::error_code ignored; file.filename().empty() || fs::is_directory(file, ignored)) {
    path.Refuse("'{}' is not the name of a file", path.text);
  }
  if (!needed_) return file;
  const std::string writer = At(path, [&] { return checker_.WriterOf(file, node_); });
  if (writer != node_.name) path.Refuse("'{}' writes {} too", writer, path.text);
  return file;
}

void Declaration::Unavailable(const Setting& at, const std::string& message) const {
  if (needed_) at.Refuse("{}", message);
  checker_.services().console.Complain(
      fmt::format("{}: warning, in the unused '{}': {}", at.place, node_.name, message));
}

void Declaration::Notice(const Setting& at, const std::string& message) const {
  if (needed_) checker_.services().console.Say(fmt::format("{}: {}", at.place, message));
}

}  // namespace graphd::workflow
