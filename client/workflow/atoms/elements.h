#pragma once

#include <cstdint>
#include <string_view>

namespace graphd::workflow {

struct Element {
  std::string_view symbol;
  double mass;  // In daltons: the standard atomic weight, or the most stable isotope's.
};

// These know each element by one address. Null if there is none.
const Element* FindElement(std::string_view symbol);  // In any case.
const Element* FindElement(int64_t atomic_number);

}  // namespace graphd::workflow
