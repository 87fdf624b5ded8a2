#pragma once

#include <set>

#include "client/workflow/file/setting.h"

namespace graphd::workflow {

struct Resolved {
  Setting file;
  std::set<std::string> paths;  // The dotted ones that references asked for.
};

// Replaces each ${...} with its value. A reference to a node or to structures stays one, in a form
// of its own.
Resolved ResolveReferences(const Setting& file);

// Text that resolves to `text`.
std::string EscapeReferences(std::string_view text);

}  // namespace graphd::workflow
