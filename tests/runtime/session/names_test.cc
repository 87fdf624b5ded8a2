#include "runtime/session/names.h"

#include <catch2/catch.hpp>
#include <random>
#include <set>

namespace graphd::runtime {
namespace {

TEST_CASE("used names agree with a plain set") {
  std::mt19937 random(1);
  UsedNames used;
  std::set<Name> plain;
  int disagreements = 0;
  for (int turn = 0; turn < 20'000; ++turn) {
    // Both ends of the counter's range, where a neighbour would wrap around.
    const Name name{random() % 3, uint64_t{random() % 4000} - 2000};
    disagreements += used.Insert(name) != plain.insert(name).second ? 1 : 0;
  }
  CHECK(disagreements == 0);
}

TEST_CASE("a client that skips names can never use one twice") {
  UsedNames used;
  for (uint64_t counter = 0; counter < 30'000; counter += 3) used.Insert({1, counter});
  int forgotten = 0;
  for (uint64_t counter = 0; counter < 30'000; counter += 3)
    forgotten += !used.Contains({1, counter});
  CHECK(forgotten == 0);
  CHECK(used.Insert({1, 29'000}));
  CHECK(used.Insert({2, 1}));
}

}  // namespace
}  // namespace graphd::runtime
