#include "client/workflow/base/text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace graphd::workflow {
namespace {

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const bool same = absl::ascii_tolower(letter) == absl::ascii_tolower(b[j - 1]);
      const size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (same ? 0 : 1)});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string printable;
  for (const unsigned char byte : text) {
    printable += byte < ' ' || byte == 0x7F ? fmt::format("\\x{:02x}", byte) : std::string(1, byte);
  }
  return printable;
}

std::optional<double> ParseNumber(std::string_view text) {
  double number = 0;
  if (!absl::SimpleAtod(std::string(text), &number) || !std::isfinite(number)) return std::nullopt;
  return number;
}

std::string Suggestion(std::string_view name, const std::vector<std::string>& valid) {
  constexpr size_t kMostListed = 24;
  if (valid.empty()) return "; there are none";
  const auto distance = [&](const std::string& other) {
    // A word for its abbreviation, such as 'temperature' for 'temp', is as near as a slip.
    const bool abbreviates = other.size() >= 4 && name.starts_with(other);
    return abbreviates ? std::min<size_t>(EditDistance(name, other), 2) : EditDistance(name, other);
  };
  const std::string& nearest = *std::ranges::min_element(valid, {}, distance);
  if (2 * distance(nearest) <= name.size() || valid.size() > kMostListed || valid.size() == 1) {
    return fmt::format("; did you mean '{}'?", nearest);
  }
  return fmt::format("; the nearest is '{}', of {}", nearest, absl::StrJoin(valid, ", "));
}

std::string Counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace graphd::workflow
