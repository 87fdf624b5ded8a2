#include "runtime/session/master.h"

#include <catch2/catch.hpp>

namespace graphd::runtime {
namespace {

TEST_CASE("A second session with an id that is taken is refused, and leaves nothing behind") {
  Master master({});
  master.Open(master.NewSession("a", {}), {.name = "first", .id = "same"});
  CHECK_THROWS_AS(master.Open(master.NewSession("a", {}), {.name = "second", .id = "same"}), Error);
  master.Close("a", "same");
  CHECK(master.account().used() == 0);
}

}  // namespace
}  // namespace graphd::runtime
