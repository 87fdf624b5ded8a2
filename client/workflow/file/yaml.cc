#include "client/workflow/file/yaml.h"

#include <absl/strings/str_split.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <set>
#include <sstream>
#include <utility>

namespace graphd::workflow {
namespace {

using Form = Setting::Form;

class Converter {
 public:
  explicit Converter(std::string file) : file_(std::move(file)) {}

  std::string PlaceOf(const YAML::Mark& mark) const {
    return fmt::format("{}:{}", file_, std::max(mark.line, 0) + 1);
  }

  Setting Convert(const YAML::Node& node, int depth) {
    Setting setting;
    setting.place = PlaceOf(node.Mark());
    count_ += 1 + (node.IsScalar() ? std::ssize(node.Scalar()) / kCharactersPerSetting : 0);
    if (depth > kDeepestNesting || count_ > kMostSettings) {
      setting.Refuse("the file is too large or too deeply nested, perhaps through its aliases");
    }
    if (node.IsScalar()) {
      setting.form =
          node.Tag() == "!" || node.Tag().ends_with(":str") ? Form::kQuoted : Form::kPlain;
      setting.text = node.Scalar();
    } else if (node.IsSequence()) {
      setting.form = Form::kList;
      for (const YAML::Node& item : node) setting.items.push_back(Convert(item, depth + 1));
    } else if (node.IsMap()) {
      setting.form = Form::kMap;
      AddEntries(node, depth + 1, setting);
    }
    return setting;
  }

 private:
  void AddEntries(const YAML::Node& node, int depth, Setting& map) {
    std::set<std::string> keys;
    std::vector<Setting> merged;
    for (const auto& pair : node) {
      const Setting key = Convert(pair.first, depth);
      if (!key.is_scalar()) key.Refuse("a key must be a name");
      if (!keys.insert(key.text).second) key.Refuse("the key '{}' is there twice", key.text);
      Setting value = Convert(pair.second, depth);
      value.key = key.text;
      value.key_place = key.place;
      if (!value.is_scalar()) value.place = key.place;
      if (key.text == "<<") {
        merged = value.Items();
      } else {
        map.items.push_back(std::move(value));
      }
    }
    for (const Setting& other : merged) {
      for (const Setting& entry : other.Entries()) {
        if (keys.insert(entry.key).second) map.items.push_back(entry);
      }
    }
  }

  const std::string file_;
  int64_t count_ = 0;
};

// At a stray comma, yaml-cpp reads one empty document after another until the memory is full.
class ProgressCheck : public YAML::EventHandler {
  using Mark = const YAML::Mark&;
  using Text = const std::string&;
  using Style = YAML::EmitterStyle::value;

  void OnDocumentStart(Mark mark) override {
    if (std::exchange(start_, mark.pos) == mark.pos) {
      throw YAML::ParserException(mark, "no value can start here");
    }
  }
  void OnDocumentEnd() override {}
  void OnNull(Mark, YAML::anchor_t) override {}
  void OnAlias(Mark, YAML::anchor_t) override {}
  void OnScalar(Mark, Text, YAML::anchor_t, Text) override {}
  void OnSequenceStart(Mark, Text, YAML::anchor_t, Style) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(Mark, Text, YAML::anchor_t, Style) override {}
  void OnMapEnd() override {}

  int start_ = -1;
};

std::vector<YAML::Node> LoadDocuments(const std::string& text) {
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  for (ProgressCheck check; parser.HandleNextDocument(check);) {
  }
  return YAML::LoadAll(text);
}

// The parser's own words rarely name what a person has to change.
std::string_view HintFor(const std::string& text, int line) {
  const std::vector<std::string> lines = absl::StrSplit(text, '\n');
  if (line < 0 || line >= std::ssize(lines)) return "";
  const std::string& culprit = lines[line];
  if (culprit.find('\t') < culprit.find_first_not_of(" \t"))
    return "; indent with spaces, not tabs";
  if (culprit.starts_with("```")) return "; remove the lines with ```";
  if (text.find("\u00a0") != std::string::npos)
    return "; replace the file's no-break spaces with plain ones";
  const size_t reference = culprit.find("${");
  const bool in_brackets =
      reference != std::string::npos && culprit.find_first_of("[{") < reference;
  return in_brackets ? "; between [ ] or { }, a ${...} needs quotes around it" : "";
}

}  // namespace

Setting ParseYaml(const std::string& text, const std::string& origin) {
  Converter converter(origin);
  try {
    Setting only;
    only.place = origin;
    for (const YAML::Node& document : LoadDocuments(text)) {
      if (document.IsNull()) continue;
      Setting next = converter.Convert(document, 0);
      if (only.form != Form::kNull) next.Refuse("a second document starts here; keep one");
      only = std::move(next);
    }
    return only;
  } catch (const YAML::Exception& error) {
    Fail(kBadRequest, "{}: this is not valid YAML: {}{}", converter.PlaceOf(error.mark), error.msg,
         HintFor(text, error.mark.line));
  }
}

}  // namespace graphd::workflow
