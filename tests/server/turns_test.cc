#include "server/admission/turns.h"

#include <atomic>
#include <catch2/catch.hpp>
#include <thread>

namespace graphd::server {
namespace {

using namespace std::chrono_literals;

struct Client {
  Turns::Party* tenant;
  Turns::Party connection;
  std::atomic<int> slices = 0;
};

// One has 16 endless calls and the other a single one. Returns the latter's part of the work.
double ShareOfTheModest(Turns::Party& greedy_tenant, Turns::Party& modest_tenant) {
  Turns turns(1);
  Client greedy{&greedy_tenant};
  Client modest{&modest_tenant};
  const auto work = [&](Client& client) {
    Turns::Taker taker(turns, *client.tenant, client.connection);
    while (greedy.slices + modest.slices < 150) {
      if (!taker.Wait()) continue;
      std::this_thread::sleep_for(4ms);
      ++client.slices;
    }
  };
  std::vector<std::jthread> calls;
  calls.emplace_back(work, std::ref(modest));
  for (int i = 0; i < 16; ++i) calls.emplace_back(work, std::ref(greedy));
  calls.clear();
  return static_cast<double>(modest.slices) / (greedy.slices + modest.slices);
}

TEST_CASE("many calls get no more turns than one") {
  Turns::Party tenants[3];
  CHECK(ShareOfTheModest(tenants[0], tenants[1]) > 0.25);
  CHECK(ShareOfTheModest(tenants[2], tenants[2]) > 0.25);
}

TEST_CASE("a call that never hands its turn back loses it") {
  Turns turns(1);
  Turns::Party tenant, connection;
  Turns::Taker stuck(turns, tenant, connection), next(turns, tenant, connection);
  REQUIRE(stuck.Wait());
  CHECK((next.Wait() || next.Wait() || next.Wait()));
}

}  // namespace
}  // namespace graphd::server
