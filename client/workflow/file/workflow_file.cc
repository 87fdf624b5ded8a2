#include "client/workflow/file/workflow_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include "client/workflow/base/text.h"
#include "client/workflow/file/references.h"
#include "client/workflow/file/yaml.h"

#include <algorithm>

namespace graphd::workflow {
namespace {

constexpr std::string_view kPrefix = "placeholders.";

bool Unwrap(std::string& text, char first, char last) {
  if (text.size() < 2 || text.front() != first || text.back() != last) return false;
  text = text.substr(1, text.size() - 2);
  return true;
}

Setting FedScalar(const std::string& written, const std::string& place) {
  std::string text(absl::StripAsciiWhitespace(written));
  Require(!text.empty(), kBadRequest, "{}: a value is empty", place);
  const bool quoted = Unwrap(text, '"', '"') || Unwrap(text, '\'', '\'');
  Setting scalar(EscapeReferences(text));
  scalar.place = place;
  if (!quoted) {
    scalar.form = text == "null" || text == "~" ? Setting::Form::kNull : Setting::Form::kPlain;
  }
  return scalar;
}

Setting FedValue(std::string text, const std::string& place) {
  Unwrap(text, '[', ']');
  Setting list = Setting::List();
  list.place = place;
  for (const std::string& item : Names(absl::StrSplit(text, ','))) {
    list.items.push_back(FedScalar(item, place));
  }
  return list.items.size() == 1 ? list.items[0] : list;
}

void SetPath(Setting& map, const std::string& path, Setting value) {
  const size_t dot = path.find('.');
  if (dot == std::string::npos) return map.Set(path, std::move(value));
  Setting inner = map.Get(path.substr(0, dot));
  SetPath(inner, path.substr(dot + 1), std::move(value));
  map.Set(path.substr(0, dot), std::move(inner));
}

void RequireUsed(const std::string& key, const std::set<std::string>& paths) {
  const std::string fed = fmt::format("{}{}.", kPrefix, key);
  Names used;
  for (const std::string& path : paths) {
    if (fed.starts_with(path + '.') || path.starts_with(fed)) return;
    if (path.starts_with(kPrefix)) used.push_back(path.substr(kPrefix.size()));
  }
  Fail(kBadRequest, "--feed {0}: the file never uses the placeholder '{0}'{1}", key,
       Suggestion(key, used));
}

}  // namespace

Setting ReadWorkflowFile(const fs::path& path, const Names& feeds) {
  Setting file = ReadYaml(path);
  std::set<std::string> keys;
  for (const std::string& feed : feeds) {
    const size_t equals = feed.find('=');
    Require(equals != std::string::npos && equals > 0, kBadRequest,
            "--feed takes KEY=VALUE, with no space after a comma, got '{}'", feed);
    const std::string key = feed.substr(0, equals);
    Require(std::ranges::count(key, '.') < kDeepestNesting, kBadRequest,
            "--feed: a key is too deeply nested");
    Require(keys.insert(key).second, kBadRequest, "--feed {}: it is fed twice", key);
    SetPath(file, std::string(kPrefix) + key, FedValue(feed.substr(equals + 1), "--feed " + key));
  }
  file.AllowOnly(
      {"variables", "operations", "sessions", "placeholders", "configs", "mode", "repeat"});
  Resolved resolved = ResolveReferences(file);
  keys.erase("names");  // It renames the sessions.
  for (const std::string& key : keys) RequireUsed(key, resolved.paths);
  return std::move(resolved.file);
}

}  // namespace graphd::workflow
