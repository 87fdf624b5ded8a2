#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/core/error.h"

namespace graphd::workflow {

using Names = std::vector<std::string>;

// A value of a YAML or JSON file, which knows where it was written. Each accessor fails, naming
// that place, if the value is not what it asks for.
struct Setting {
  // Only a plain scalar, which had no quotes, has a type of its own.
  enum class Form { kNull, kPlain, kQuoted, kList, kMap, kVariable, kOperation, kStructures };

  Setting() = default;
  Setting(std::string text) : form(Form::kQuoted), text(std::move(text)) {}
  Setting(const char* text) : Setting(std::string(text)) {}
  template <class T>
  requires std::is_arithmetic_v<T> Setting(T number)
      : form(Form::kPlain), text(fmt::format("{}", number)) {}
  static Setting List(std::vector<Setting> items = {});
  static Setting Map(std::initializer_list<std::pair<std::string, Setting>> entries = {});

  bool is_scalar() const { return form == Form::kPlain || form == Form::kQuoted; }
  bool is_reference() const { return form >= Form::kVariable; }

  const std::string& Text() const;
  // The text, which must be among `valid`.
  const std::string& Choice(const Names& valid) const;
  bool Flag() const;
  double Number() const;
  double Positive() const;
  double NotNegative() const;
  int64_t Integer(int64_t least = INT64_MIN) const;
  // The items of a list. Any other value is a list of one.
  std::vector<Setting> Items() const;

  // The rest are for maps. No value at all is an empty one, and a key without a value is absent.
  const std::vector<Setting>& Entries() const;
  Names Keys() const;
  const Setting* Find(std::string_view name) const;
  const Setting& operator[](std::string_view name) const;
  Setting Get(std::string_view name, const Setting& fallback) const;
  Setting Get(std::string_view name) const { return Get(name, Setting()); }
  void AllowOnly(const Names& keys) const;
  void Set(std::string name, Setting value);
  void Erase(std::string_view name);
  // Takes each entry of `other`, in the place of its own.
  void Override(const Setting& other);

  template <class... Args>
  [[noreturn]] void Refuse(fmt::format_string<const Args&...> format, const Args&... args) const {
    RefuseWith(fmt::vformat(format, fmt::make_format_args(args...)));
  }

  Form form = Form::kNull;
  std::string text;  // Of a scalar, or what a reference names.
  std::vector<Setting> items;
  std::string place;  // "scan.yaml:12".
  // In the map that it belongs to.
  std::string key;
  std::string key_place;

 private:
  [[noreturn]] void RefuseWith(const std::string& message) const;
  [[noreturn]] void Expected(std::string_view what) const;
};

std::string ToJson(const Setting& setting);

}  // namespace graphd::workflow
