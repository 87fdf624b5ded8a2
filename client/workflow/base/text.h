#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace graphd::workflow {

// With control characters escaped, so that other people's text cannot steer a terminal.
std::string Printable(std::string_view text);

// A finite number, with nothing around it.
std::optional<double> ParseNumber(std::string_view text);

// The end of a message about an unknown name: "; did you mean 'computer'?".
std::string Suggestion(std::string_view name, const std::vector<std::string>& valid);

// "1 frame", "2 frames".
std::string Counted(size_t count, std::string_view noun);

}  // namespace graphd::workflow
