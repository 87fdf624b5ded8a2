#include "runtime/plan/options.h"

#include <absl/strings/str_join.h>

#include <algorithm>

#include "runtime/plan/fusions/fusions.h"

namespace graphd::runtime {

Passes Passes::Without(std::vector<std::string> names) {
  std::vector<std::string> known;
  for (const auto pass : {kFoldPass, kSimplifyPass, kMergePass, kReusePass, kImagesPass, kBatchPass,
                          kSmallLoopPass, kRowTilesPass}) {
    known.emplace_back(pass);
  }
  for (const Fusion& fusion : Fusions()) known.emplace_back(fusion.name);
  for (const std::string& name : names) {
    if (name == "all" || std::ranges::count(known, name) > 0) continue;
    Fail(kBadRequest, "there is no pass '{}'; there are {} and all", name,
         absl::StrJoin(known, ", "));
  }
  Passes passes;
  passes.off_ = std::ranges::count(names, "all") > 0 ? std::move(known) : std::move(names);
  return passes;
}

bool Passes::On(std::string_view pass) const { return std::ranges::count(off_, pass) == 0; }

}  // namespace graphd::runtime
