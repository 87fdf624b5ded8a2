#include "client/workflow/engine/checker.h"

#include <algorithm>

#include "client/workflow/base/text.h"
#include "client/workflow/engine/declaration.h"
#include "client/workflow/engine/entries.h"

namespace graphd::workflow {
namespace {

using Form = Setting::Form;

// Checking and ordering recurse along inputs.
constexpr int kLongestChain = 1000;

// Unwinds a node whose input is at fault, which has been reported.
struct FaultyInput {};

const std::vector<Setting>& Section(const Setting& file, bool variables) {
  static const std::vector<Setting> none;
  const Setting* section = file.Find(variables ? "variables" : "operations");
  return section != nullptr ? section->Entries() : none;
}

Setting WithTemplate(const Setting& written) {
  Setting settings = written;
  settings.Override(written.Get("template"));
  settings.Erase("template");
  return settings;
}

}  // namespace

Checker::Checker(const Setting& file, const std::vector<Setting>& roots, Services& services)
    : file_(file), services_(services) {
  for (const bool variable : {true, false}) {
    for (const Setting& written : Section(file, variable)) {
      (variable ? variables_ : operations_).emplace(written.key, Named{&written, variable});
    }
  }
  for (const Setting& root : roots) LookUp(root);
  MarkNeeded(roots);
}

Names Checker::CheckAll() {
  for (const bool variable : {true, false}) {
    for (const Setting& written : Section(file_, variable)) {
      Check((variable ? variables_ : operations_).at(written.key));
    }
  }
  return faults_;
}

const Node& Checker::Find(const Setting& reference) {
  Named& named = LookUp(reference);
  RequireNoCycle(named, reference);
  if (std::ssize(open_) < kLongestChain) Check(named);
  if (named.faulty) throw FaultyInput();
  if (named.node == nullptr || named.depth == kLongestChain) {
    reference.Refuse("more than {} nodes follow one another; use 'repeat'", kLongestChain);
  }
  if (!open_.empty()) open_.back()->depth = std::max(open_.back()->depth, named.depth + 1);
  return *named.node;
}

const Node& Checker::Inline(const Setting& written, const NodeType& type, bool needed) {
  const Setting settings = WithTemplate(written);
  if (const Setting* stated = settings.Find("type")) stated->Choice({std::string(type.name)});
  return Declare(settings, type, needed);
}

const std::string& Checker::WriterOf(const fs::path& file, const Node& asking) {
  return writers_.try_emplace(fs::weakly_canonical(fs::absolute(file)), asking.name).first->second;
}

Checker::Named* Checker::TryLookUp(const Setting& reference) {
  const bool variable = reference.form == Form::kVariable;
  auto& section = variable ? variables_ : operations_;
  auto found = section.find(reference.text);
  if (found == section.end() && !variable) {
    found = section.find(reference.text.substr(0, reference.text.find('.')));
  }
  return found != section.end() ? &found->second : nullptr;
}

Checker::Named& Checker::LookUp(const Setting& reference) {
  if (Named* named = TryLookUp(reference)) return *named;
  const bool variable = reference.form == Form::kVariable;
  const std::string& name = reference.text;
  if ((variable ? operations_ : variables_).contains(name)) {
    reference.Refuse("'{0}' is {1}; did you mean ${{{2}:{0}}}?", name,
                     variable ? "an operation" : "a variable", variable ? "op" : "vx");
  }
  Names valid;
  for (const Setting& written : Section(file_, variable)) valid.push_back(written.key);
  reference.Refuse("unknown {} '{}'{}", variable ? "variable" : "operation", name,
                   Suggestion(name, valid));
}

void Checker::MarkNeeded(const std::vector<Setting>& roots) {
  for (std::vector<Setting> unread = roots; !unread.empty();) {
    const Setting setting = std::move(unread.back());
    unread.pop_back();
    unread.insert(unread.end(), setting.items.begin(), setting.items.end());
    if (setting.form != Form::kVariable && setting.form != Form::kOperation) continue;
    Named* named = TryLookUp(setting);
    if (named != nullptr && !std::exchange(named->needed, true)) {
      unread.push_back(WithTemplate(*named->written));
    }
  }
}

void Checker::RequireNoCycle(const Named& named, const Setting& reference) const {
  std::string cycle;
  for (auto open = std::ranges::find(open_, &named); open != open_.end(); ++open) {
    cycle += (*open)->written->key + " -> ";
  }
  if (!cycle.empty())
    reference.Refuse("the references form a cycle: {}{}", cycle, named.written->key);
}

void Checker::Check(Named& named) {
  if (named.node != nullptr || named.faulty) return;
  open_.push_back(&named);
  try {
    if (!named.variable) RequireFolderName(named.written->key, *named.written);
    const Setting settings = WithTemplate(*named.written);
    named.node = &Declare(settings, FindNodeType(settings["type"], named.variable), named.needed);
  } catch (const Error& error) {
    faults_.emplace_back(error.what());
  } catch (FaultyInput) {
  }
  named.faulty = named.node == nullptr;
  open_.pop_back();
}

const Node& Checker::Declare(const Setting& written, const NodeType& type, bool needed) {
  Setting settings = written;
  settings.Erase("type");
  if (std::ranges::count(type.keys, "*") == 0) settings.AllowOnly(type.keys);
  Node& node = nodes_.emplace_back(Node{.name = settings.key, .type = &type});
  Declaration declaration(*this, node, settings, needed);
  if (type.build) {
    node.value = type.build(declaration);
  } else {
    node.action = type.prepare(declaration);
  }
  return node;
}

}  // namespace graphd::workflow
