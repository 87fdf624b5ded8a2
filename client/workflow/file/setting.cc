#include "client/workflow/file/setting.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <cmath>

#include "client/workflow/base/text.h"

namespace graphd::workflow {
namespace {

using Form = Setting::Form;

// YAML lets underscores group digits.
std::string Ungrouped(std::string digits) {
  if (!digits.starts_with('_')) std::erase(digits, '_');
  return digits;
}

std::string JsonString(std::string_view text) {
  std::string json = "\"";
  for (const unsigned char byte : text) {
    if (byte == '"' || byte == '\\') json += '\\';
    json += byte < ' ' ? fmt::format("\\u{:04x}", byte) : std::string(1, byte);
  }
  return json + '"';
}

}  // namespace

Setting Setting::List(std::vector<Setting> items) {
  Setting list;
  list.form = Form::kList;
  list.items = std::move(items);
  return list;
}

Setting Setting::Map(std::initializer_list<std::pair<std::string, Setting>> entries) {
  Setting map;
  map.form = Form::kMap;
  for (const auto& [name, value] : entries) map.Set(name, value);
  return map;
}

const std::string& Setting::Text() const {
  if (!is_scalar()) Expected("one value");
  return text;
}

const std::string& Setting::Choice(const Names& valid) const {
  if (std::ranges::count(valid, Text()) == 0) {
    Refuse("unknown {} '{}'{}", key, text, Suggestion(text, valid));
  }
  return text;
}

bool Setting::Flag() const {
  const std::string word = absl::AsciiStrToLower(Text());
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word != "false" && word != "no" && word != "off") Expected("true or false");
  return false;
}

double Setting::Number() const {
  const std::optional<double> number = is_scalar() ? ParseNumber(Ungrouped(text)) : std::nullopt;
  if (!number) Expected("a number");
  return *number;
}

double Setting::Positive() const {
  if (Number() <= 0) Expected("above zero");
  return Number();
}

double Setting::NotNegative() const {
  if (Number() < 0) Expected("zero or more");
  return Number();
}

int64_t Setting::Integer(int64_t least) const {
  int64_t integer = 0;
  if (!absl::SimpleAtoi(Ungrouped(Text()), &integer)) {
    const double number = Number();
    if (number != std::trunc(number) || std::abs(number) > 0x1p53) Expected("a whole number");
    integer = static_cast<int64_t>(number);
  }
  if (integer < least) Expected(fmt::format("at least {}", least));
  return integer;
}

std::vector<Setting> Setting::Items() const {
  std::vector<Setting> all = form == Form::kList ? items : std::vector{*this};
  if (all.empty()) Refuse("'{}' is an empty list", key);
  for (Setting& item : all) {
    item.key = key;
    item.key_place = key_place;
  }
  return all;
}

const std::vector<Setting>& Setting::Entries() const {
  if (form != Form::kMap && form != Form::kNull) Expected("a mapping of keys to values");
  return items;
}

Names Setting::Keys() const {
  Names keys;
  for (const Setting& entry : Entries()) keys.push_back(entry.key);
  return keys;
}

const Setting* Setting::Find(std::string_view name) const {
  const auto found = std::ranges::find(Entries(), name, &Setting::key);
  return found != items.end() && found->form != Form::kNull ? &*found : nullptr;
}

const Setting& Setting::operator[](std::string_view name) const {
  const Setting* found = Find(name);
  if (found == nullptr) Refuse("{} needs '{}'", key.empty() ? "the file" : "'" + key + "'", name);
  return *found;
}

Setting Setting::Get(std::string_view name, const Setting& fallback) const {
  if (const Setting* found = Find(name)) return *found;
  Setting absent = fallback;
  absent.key = name;
  absent.place = place;
  return absent;
}

void Setting::AllowOnly(const Names& keys) const {
  for (const Setting& entry : Entries()) {
    if (std::ranges::count(keys, entry.key) > 0) continue;
    Fail(kBadRequest, "{}: unknown key '{}'{}{}", entry.key_place, entry.key,
         key.empty() ? "" : " in '" + key + "'", Suggestion(entry.key, keys));
  }
}

void Setting::Set(std::string name, Setting value) {
  const auto found = std::ranges::find(Entries(), name, &Setting::key);
  form = Form::kMap;
  value.key = std::move(name);
  (found != items.end() ? items[found - items.begin()] : items.emplace_back()) = std::move(value);
}

void Setting::Erase(std::string_view name) {
  std::erase_if(items, [&](const Setting& entry) { return entry.key == name; });
}

void Setting::Override(const Setting& other) {
  for (const Setting& entry : other.Entries()) Set(entry.key, entry);
}

void Setting::RefuseWith(const std::string& message) const {
  Fail(kBadRequest, "{}: {}", place, message);
}

void Setting::Expected(std::string_view what) const {
  Refuse("{} must be {}, got {}", key.empty() ? "the file" : "'" + key + "'", what,
         form == Form::kList   ? "a list"
         : form == Form::kMap  ? "a mapping"
         : form == Form::kNull ? "nothing"
         : is_reference()      ? "a reference to '" + text + "'"
                               : "'" + text.substr(0, 80) + (text.size() > 80 ? "...'" : "'"));
}

std::string ToJson(const Setting& setting) {
  if (setting.form == Form::kNull) return "null";
  if (setting.form == Form::kPlain) {
    const bool bare =
        setting.text == "true" || setting.text == "false" || ParseNumber(setting.text);
    if (bare) return setting.text;
  }
  const bool map = setting.form == Form::kMap;
  if (!map && setting.form != Form::kList) return JsonString(setting.text);
  std::string json;
  for (const Setting& item : setting.items) {
    json += (json.empty() ? "" : ", ") + (map ? JsonString(item.key) + ": " : "") + ToJson(item);
  }
  return map ? '{' + json + '}' : '[' + json + ']';
}

}  // namespace graphd::workflow
