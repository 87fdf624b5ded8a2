#pragma once

#include <hwy/targets.h>

#include <catch2/catch.hpp>

namespace graphd::testing {

// Calls `test()` once for each vector target that was built and that this processor can run.
template <class Test>
void ForEachVectorTarget(Test&& test) {
  struct Restore {
    ~Restore() { hwy::SetSupportedTargetsForTest(0); }
  } restore;
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    INFO("vector target " << hwy::TargetName(target));
    test();
  }
}

}  // namespace graphd::testing
