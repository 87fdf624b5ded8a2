#include "client/workflow/atoms/xyz_header.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <cmath>

#include "client/workflow/base/text.h"
#include "runtime/core/error.h"

namespace graphd::workflow {
namespace {

constexpr std::string_view kSpace = " \t";
constexpr std::string_view kBetweenItems = " \t,[]{}";
constexpr double kMostColumns = 1e6;

void SkipSpace(std::string_view& rest) {
  rest.remove_prefix(std::min(rest.find_first_not_of(kSpace), rest.size()));
}

// Takes a key or a value. One in quotes loses them, and one in brackets keeps them.
std::string TakeToken(std::string_view& rest, std::string_view ends) {
  std::string token;
  const char quote = rest.starts_with('"') || rest.starts_with('\'') ? rest[0] : '\0';
  int depth = 0;
  size_t i = quote != 0 ? 1 : 0;
  for (; i < rest.size(); ++i) {
    if (quote != 0 ? rest[i] == quote : depth == 0 && ends.find(rest[i]) != std::string::npos)
      break;
    if (rest[i] == '[' || rest[i] == '{') ++depth;
    if ((rest[i] == ']' || rest[i] == '}') && depth > 0) --depth;
    if (rest[i] == '\\' && i + 1 < rest.size()) ++i;
    token += rest[i];
  }
  rest.remove_prefix(std::min(quote != 0 ? i + 1 : i, rest.size()));
  SkipSpace(rest);
  return token;
}

// After a key's "=". ASE writes empty text as nothing at all, so the next key may come first.
std::string TakeValue(std::string_view& rest) {
  const bool spaced = rest.find_first_of(kSpace) == 0;
  SkipSpace(rest);
  std::string_view ahead = rest;
  TakeToken(ahead, " \t=");
  return spaced && ahead.starts_with('=') ? "" : TakeToken(rest, kSpace);
}

std::vector<std::string_view> ItemsOf(std::string_view key, std::string_view value, size_t count) {
  std::vector<std::string_view> items = Words(value, kBetweenItems);
  Require(items.size() == count, kBadFile, "{} must have {} values, got {} in '{}'", key, count,
          items.size(), value);
  return items;
}

XyzColumns ReadProperties(std::string_view value) {
  const std::vector<std::string_view> words = Words(value, ":");
  Require(!words.empty() && words.size() % 3 == 0, kBadFile,
          "Properties must be NAME:TYPE:COLUMNS for each, got '{}'", value);
  XyzColumns columns{.properties = {}, .declared = true};
  for (size_t i = 0; i < words.size(); i += 3) {
    const double count = XyzNumber(words[i + 2]);
    Require(count >= 1 && count <= kMostColumns && count == std::trunc(count), kBadFile,
            "the property '{}' cannot have {} columns", words[i], words[i + 2]);
    columns.properties.push_back({absl::AsciiStrToLower(std::string(words[i])),
                                  i == 0 ? 0 : columns.total(), static_cast<size_t>(count)});
  }
  return columns;
}

}  // namespace

XyzColumns ReadXyzHeader(std::string_view line, Structure& structure) {
  XyzColumns columns;
  bool has_cell = false;
  bool has_pbc = false;
  const bool mentions_cell =
      absl::AsciiStrToLower(std::string(line)).find("lattice=") != std::string::npos;
  for (SkipSpace(line); !line.empty();) {
    const std::string key = TakeToken(line, " \t=");
    if (!line.starts_with('=')) continue;
    line.remove_prefix(1);
    const std::string value = TakeValue(line);
    const std::string name = absl::AsciiStrToLower(key);
    if (name == "lattice") {
      const auto items = ItemsOf(key, value, 9);
      for (int i = 0; i < 9; ++i) structure.cell[i / 3][i % 3] = XyzNumber(items[i]);
      has_cell = true;
    } else if (name == "pbc") {
      const auto items = ItemsOf(key, value, Words(value, kBetweenItems).size() == 1 ? 1 : 3);
      for (int i = 0; i < 3; ++i) structure.periodic[i] = XyzFlag(items[i % items.size()]);
      has_pbc = true;
    } else if (name == "properties") {
      columns = ReadProperties(value);
    } else if (!key.empty() && !value.empty()) {  // ASE misreads what follows empty text.
      structure.info.emplace_back(key, value);
    }
  }
  Require(has_cell || !mentions_cell, kBadFile, "an open quote or bracket hides the Lattice");
  if (!has_pbc) structure.periodic.fill(has_cell);
  Require(std::isnormal(Determinant(structure.PeriodicCell())), kBadFile,
          "the periodic axes need a Lattice of independent vectors");
  return columns;
}

std::vector<std::string_view> Words(std::string_view line, std::string_view separators) {
  std::vector<std::string_view> words;
  for (size_t start = 0, end = 0;
       (start = line.find_first_not_of(separators, end)) != std::string::npos;) {
    end = line.find_first_of(separators, start);
    words.push_back(line.substr(start, end - start));
  }
  return words;
}

double XyzNumber(std::string_view word) {
  std::string text(word);
  std::ranges::replace_if(
      text, [](char c) { return c == 'D' || c == 'd'; }, 'e');  // Fortran's.
  const std::optional<double> number = ParseNumber(text);
  Require(number.has_value(), kBadFile, "'{}' is not a finite number{}", word,
          word.find(',') != std::string::npos ? "; write decimals with a point" : "");
  return *number;
}

bool XyzFlag(std::string_view word) {
  const std::string text = absl::AsciiStrToLower(std::string(word));
  if (text == "t" || text == "true" || text == "1") return true;
  Require(text == "f" || text == "false" || text == "0", kBadFile, "'{}' is neither T nor F", word);
  return false;
}

}  // namespace graphd::workflow
