#include "client/workflow/file/references.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <list>
#include <map>

#include "client/workflow/base/text.h"
#include "client/workflow/file/yaml.h"

namespace graphd::workflow {
namespace {

using Form = Setting::Form;

// Of the "${" at `start`.
size_t ClosingBrace(const Setting& at, size_t start) {
  int depth = 0;
  for (size_t i = start; i < at.text.size(); ++i) {
    if (at.text[i] == '{') ++depth;
    if (at.text[i] == '}' && --depth == 0) return i;
  }
  at.Refuse("'{}' lacks its closing brace", at.text.substr(start));
}

// Commas come back as --feed took them.
std::string AsText(const Setting& value, const Setting& at) {
  if (value.is_scalar()) return value.text;
  if (value.form != Form::kList)
    at.Refuse("only plain values can be part of the text '{}'", at.text);
  std::string text;
  for (const Setting& item : value.items) text += (text.empty() ? "" : ",") + AsText(item, at);
  return text;
}

const Setting* Child(const Setting& parent, const std::string& name) {
  for (size_t i = 0; i < parent.items.size(); ++i) {
    const Setting& item = parent.items[i];
    if (name == (parent.form == Form::kList ? std::to_string(i) : item.key)) return &item;
  }
  return nullptr;
}

class Resolver {
 public:
  explicit Resolver(const Setting& root) : root_(root) {}

  Setting Resolve(const Setting& raw) {
    if (std::ranges::count(open_, &raw) > 0)
      raw.Refuse("'{}' is defined by itself: a cycle", raw.key);
    Spend(raw, 1 + (raw.key.size() + raw.text.size()) / kCharactersPerSetting);
    open_.push_back(&raw);
    Setting value = raw.is_scalar() ? Interpolate(raw) : WithResolvedItems(raw);
    open_.pop_back();
    value.key = raw.key;
    value.key_place = raw.key_place;
    return value;
  }

  std::set<std::string> paths;

 private:
  void Spend(const Setting& at, size_t amount) {
    spent_ += static_cast<int64_t>(amount);
    if (spent_ > kMostSettings || std::ssize(open_) > kDeepestNesting) {
      at.Refuse("the references make the file too large or too deeply nested");
    }
  }

  Setting WithResolvedItems(const Setting& raw) {
    Setting value;
    value.form = raw.form;
    value.place = raw.place;
    for (const Setting& item : raw.items) value.items.push_back(Resolve(item));
    return value;
  }

  Setting Interpolate(const Setting& raw) {
    const std::string& text = raw.text;
    Setting value = raw;
    value.text.clear();
    size_t copied = 0;
    for (size_t start = 0; (start = text.find("${", copied)) != std::string::npos;) {
      const bool escaped = start > 0 && text[start - 1] == '\\';
      value.text += text.substr(copied, start - copied - (escaped ? 1 : 0));
      copied = escaped ? start + 2 : ClosingBrace(raw, start) + 1;
      if (escaped) {
        value.text += "${";
        continue;
      }
      Setting inner = raw;
      inner.text = text.substr(start + 2, copied - start - 3);
      Setting part = Evaluate(AsText(Resolve(inner), raw), raw);
      if (start == 0 && copied == text.size()) return part;
      value.text += AsText(part, raw);
    }
    value.text += text.substr(copied);
    Spend(raw, value.text.size() / kCharactersPerSetting);
    return value;
  }

  Setting Evaluate(const std::string& expression, const Setting& at) {
    const size_t colon = expression.find(':');
    const std::string head(absl::StripAsciiWhitespace(expression.substr(0, colon)));
    if (colon == std::string::npos) return LookUp(head, at);
    Setting target = at;
    target.text = expression.substr(colon + 1);
    absl::StripAsciiWhitespace(&target.text);
    if (head == "json" || head == "yaml") return Resolve(Load(target));
    static const std::map<std::string, Form> forms = {
        {"vx", Form::kVariable}, {"op", Form::kOperation}, {"structure", Form::kStructures}};
    if (!forms.contains(head)) {
      at.Refuse("unknown kind of reference '{}' in ${{{}}}{}{}", head, expression,
                Suggestion(head, {"vx", "op", "json", "yaml", "structure"}), ShellHint(at));
    }
    target.form = forms.at(head);
    return target;
  }

  const Setting& Load(const Setting& path) {
    try {
      if (!files_.contains(path.text)) files_.emplace(path.text, ReadYaml(path.text));
    } catch (const Error& error) {
      throw error.Within(path.place);
    }
    return files_.at(path.text);
  }

  Setting LookUp(const std::string& written, const Setting& at) {
    const std::string path = absl::StrReplaceAll(written, {{"[", "."}, {"]", ""}});
    paths.insert(path);
    std::list<Setting> through;  // The values of the references on the way.
    const Setting* found = &root_;
    for (const std::string& name : Names(absl::StrSplit(path, '.'))) {
      if (found->is_scalar() && through.empty()) found = &through.emplace_back(Resolve(*found));
      const Setting* child = Child(*found, name);
      if (child == nullptr) {
        at.Refuse("unknown name '{}' in ${{{}}}{}{}", name, written,
                  found->form == Form::kMap ? Suggestion(name, found->Keys()) : "", ShellHint(at));
      }
      found = child;
    }
    if (found->text == "???") at.Refuse("${{{}}} has no default; give it with --feed", written);
    return through.empty() ? Resolve(*found) : *found;
  }

  static std::string_view ShellHint(const Setting& at) {
    return at.key == "environs" ? R"( (for the shell's own ${NAME}, write \${NAME}))" : "";
  }

  const Setting& root_;
  std::map<std::string, Setting> files_;
  std::vector<const Setting*> open_;
  int64_t spent_ = 0;
};

}  // namespace

Resolved ResolveReferences(const Setting& file) {
  Resolver resolver(file);
  return {resolver.Resolve(file), std::move(resolver.paths)};
}

std::string EscapeReferences(std::string_view text) {
  return absl::StrReplaceAll(std::string(text), {{"${", "\\${"}});
}

}  // namespace graphd::workflow
