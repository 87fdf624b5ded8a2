#include "runtime/plan/fusions.h"

#include <vector>

namespace graphd::runtime {

std::span<const Fusion> Fusions() {
  static const std::vector<Fusion> fusions = {};
  return fusions;
}

}  // namespace graphd::runtime
