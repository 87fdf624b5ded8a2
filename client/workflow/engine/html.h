#pragma once

#include "client/workflow/engine/outcome.h"

namespace graphd::workflow {

// For the content of an element or a quoted attribute.
std::string Escaped(std::string_view text);

// A figure with an SVG drawing and a legend; nothing if there are no points.
std::string Draw(const Plot& plot);

}  // namespace graphd::workflow
