#pragma once

#include "client/workflow/atoms/structure.h"

namespace graphd::workflow {

// Some neighbouring columns of an extended XYZ file.
struct Property {
  std::string name;  // In lower case.
  size_t first;
  size_t count;
};

struct XyzColumns {
  std::vector<Property> properties = {{"species", 0, 1}, {"pos", 1, 3}};
  // Whether the line listed them. If not, atoms may have further columns.
  bool declared = false;

  size_t total() const { return properties.back().first + properties.back().count; }
};

// Reads the second line of a frame, which may be any comment, into the cell and `info`.
XyzColumns ReadXyzHeader(std::string_view line, Structure& structure);

// The words between white space.
std::vector<std::string_view> Words(std::string_view line, std::string_view separators = " \t");
// These fail with kBadFile.
double XyzNumber(std::string_view word);
bool XyzFlag(std::string_view word);

}  // namespace graphd::workflow
