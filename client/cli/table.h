#pragma once

#include <string>
#include <vector>

namespace graphd::cli {

// Prints rows in aligned columns. Cells may be other people's names, so control characters are
// shown escaped rather than sent to the terminal.
void PrintTable(std::vector<std::vector<std::string>> rows);

// "1.5 MiB".
std::string FormatBytes(int64_t bytes);

}  // namespace graphd::cli
