#include "runtime/kernels/workspace.h"

#include <algorithm>
#include <future>

#include "tests/support/fails_with.h"

namespace graphd::kernels {
namespace {

TEST_CASE("ranges cover every item once, from several callers at a time") {
  ThreadPool pool(4);
  const Workspace workspace(UnlimitedAccount(), &pool);
  const auto covers_all = [&] {
    bool right = true;
    for (int64_t count = 0; count < 3000; count += 37) {
      std::vector<int> visits(count);
      workspace.ForEachRange(count, 100, 8, [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i) visits[i] += begin % 8 == 0 ? 1 : 2;
      });
      right &= std::ranges::count(visits, 1) == count;
    }
    return right;
  };
  std::vector<std::future<bool>> callers;
  for (int i = 0; i < 3; ++i) callers.push_back(std::async(std::launch::async, covers_all));
  for (auto& caller : callers) CHECK(caller.get());
}

TEST_CASE("a task's error reaches the caller") {
  ThreadPool pool(3);
  const auto task = [](int64_t i) { Require(i != 57, kBadValue, "task {}", i); };
  CHECK_FAILS(Workspace(UnlimitedAccount(), &pool).ForEachTask(100, task), kBadValue, "task 57");
}

TEST_CASE("cancellation stops a loop that would not end") {
  ThreadPool pool(2);
  Cancellation cancellation;
  const Workspace workspace(UnlimitedAccount(), &pool, &cancellation);
  CHECK_FAILS(workspace.ForEachTask(int64_t{1} << 60, [&](int64_t) { cancellation.Cancel(); }),
              kCancelled);
}

}  // namespace
}  // namespace graphd::kernels
