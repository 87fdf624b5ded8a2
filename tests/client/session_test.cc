#include <graphd/eigen.h>

#include <future>
#include <numeric>

#include "tests/client/daemon.h"

namespace graphd::testing {
namespace {

using namespace std::chrono_literals;

TEST_CASE("a kept product is fed by both routes") {
  auto session = Connect();
  const Handle h = session.Keep(session.Constant(10) * session.Constant(5));
  auto x = session.Placeholder<int32_t>();
  CHECK(session.Run(x * 10, {{x, h}}).scalar<int32_t>() == 500);
  CHECK(session.Run(x * 10, {{x, session.Borrow(h.name())}}).scalar<int32_t>() == 500);
  const Output found = session.Op("GetSessionTensor", {Tensor::Scalar<std::string_view>(h.name())},
                                  {{"dtype", DType::kInt32}});
  CHECK(session.Run(found * 10).scalar<int32_t>() == 500);
}

TEST_CASE("a number takes the other operand's type") {
  auto session = Connect();
  const Output x = session.Constant(7.0);
  const Output n = session.Constant(int8_t{-7});
  CHECK(session.Run((1 - x) / 4 + -x * 0.5F).scalar<double>() == -5);
  CHECK(session.Run(n / 2 * 10 + n % 2).scalar<int8_t>() == -31);
  CHECK(session.Run(x >= 7).scalar<bool>());
  CHECK_FAILS(session.Run(n * 0.5), kTypeMismatch, "0.5");
}

TEST_CASE("a number that a formula repeats is one node") {
  auto session = Connect();
  const Output x = session.Placeholder<float>();
  Output y = x;
  for (int i = 0; i < 10; ++i) y = 1 + y * 2;
  CHECK(session.Run(y, {{x, 0.0F}}).scalar<float>() == 1023);
  CHECK(session.stats().nodes == 1 + 2 + 20);
}

TEST_CASE("a bad node is named, and spoils only its dependents") {
  auto session = Connect();
  const Output good = session.Placeholder<float>({-1, 3});
  const Output bad = session.Op("MatMul", {good, 1.0F}, {}, {.name = "bad"});
  try {
    session.Run(bad + 1);
    FAIL("the run succeeded");
  } catch (const Error& error) {
    CHECK(error.node() == "bad");
    CHECK(error.code() == Code::kInvalidArgument);
  }
  CHECK((good + 1).shape() == Shape{-1, 3});
  CHECK((good < 1).dtype() == DType::kBool);
  CHECK_FAILS(Connect().Run(good), kBadRequest, "another Session");
}

TEST_CASE("the last copy of a handle frees it, with no further call") {
  auto session = Connect();
  auto observer = Observe(session);
  Handle handle = session.Upload(Tensor::Zeros(DType::kFloat32, {10}), "cpu:1");
  Handle copy = handle;
  handle = {};
  CHECK(session.stats().handle_bytes == 40);
  CHECK(copy.device() == "cpu:1");
  copy = {};
  CHECK(Eventually([&] { return observer.stats().memory_bytes == 0; }));
}

TEST_CASE("an attached client borrows") {
  auto owner = Connect();
  const Handle handle = owner.Upload(Tensor::Scalar(3));
  std::string left_behind;
  Handle outlives_its_session;
  {
    auto guest = Observe(owner);
    CHECK(guest.Borrow(handle.name()).dtype() == DType::kInt32);
    outlives_its_session = guest.Adopt(handle);
    const Handle gift = guest.Keep(guest.Constant(4));
    gift.Disown();
    left_behind = gift.name();
  }
  CHECK(owner.stats().handles == 2);
  CHECK(handle.Download().scalar<int>() == 3);
  CHECK(owner.Borrow(left_behind).Download().scalar<int>() == 4);
  owner.Close();
  CHECK_FAILS(handle.Download(), kSessionClosed);
}

TEST_CASE("a named session outlives its clients") {
  std::string name;
  {
    auto first = Connect({.name = "lasting"});
    const Handle handle = first.Upload(Tensor::Scalar(1));
    handle.Disown();
    name = handle.name();
  }
  auto second = Connect({.name = "lasting"});
  CHECK(second.Borrow(name).Download().scalar<int>() == 1);
  second.CloseForAll();
}

TEST_CASE("the lease is renewed in the background") {
  auto session = Connect({.lease = 1s});
  const Handle handle = session.Upload(Tensor::Scalar(1));
  std::this_thread::sleep_for(2200ms);
  CHECK(handle.Download().scalar<int>() == 1);
}

TEST_CASE("large feeds, constants and fetches go through chunks and leave no handle") {
  auto session = Connect();
  std::vector<int> values(3'000'001);
  std::iota(values.begin(), values.end(), 0);
  const Tensor large = Tensor::Of({std::ssize(values)}, values);
  const Output x = session.Placeholder<int>();
  CHECK(Identical(session.Run(x * 2 - session.Constant(large), {{x, large}}), large));

  const std::string text(5 << 20, 'a');
  const Tensor strings = Tensor::Of<std::string_view>({3}, {"", text, "b"});
  const Output s = session.Placeholder<std::string_view>();
  CHECK(Identical(session.Run(s, {{s, strings}}), strings));
  CHECK(session.stats().handles == 0);
}

TEST_CASE("Eigen's matrices go in and out") {
  auto session = Connect();
  const Eigen::Matrix<double, 2, 3> a{{1, 2, 3}, {4, 5, 6}};
  const Output x = session.Placeholder<double>({3, 2});
  const Tensor product =
      session.Run(session.Op("MatMul", {FromEigen(a), x}), {{x, FromEigen(a.transpose() * 2)}});
  CHECK(ToEigen<double>(product) == Eigen::Matrix2d{{28, 64}, {64, 154}});
  CHECK(FromEigen(a.col(1)).shape() == Shape{2});
}

TEST_CASE("a timeout or a stop ends a loop and leaves the session usable") {
  auto session = Connect();
  const Output loop = EndlessLoop(session);
  CHECK_FAILS(session.Execute({.keep = {loop}, .timeout = 50ms}), kDeadlineExceeded);
  std::stop_source stop;
  auto run = std::async([&] { session.Execute({.fetch = {loop}, .stop = stop.get_token()}); });
  CHECK(run.wait_for(50ms) == std::future_status::timeout);
  stop.request_stop();
  CHECK_FAILS(run.get(), kCancelled);
  CHECK(session.Run(session.Constant(1)).scalar<int>() == 1);
}

TEST_CASE("functions are made from placeholders") {
  auto session = Connect();
  const Output n = session.Placeholder<int>();
  const Output product = session.Placeholder<int>();
  const Output loop = session.Op("While", {5, 1},
                                 {{"cond", session.Define({n, product}, {n > 0})},
                                  {"body", session.Define({n, product}, {n - 1, product * n})}});
  CHECK(session.Run(loop.output(1)).scalar<int>() == 120);
}

TEST_CASE("a partial run goes in steps, and leaving it aborts it") {
  auto session = Connect();
  const Output a = session.Placeholder<int>();
  const Output b = session.Placeholder<int>();
  const Output first = a + 1;
  const Output second = first * b;
  {
    PartialRun run = session.StartPartialRun({first, second}, {a, b});
    CHECK_FAILS(run.Run(second, {{a, 2}}), kMissingFeed, b.name());
    const Handle three = run.Keep(first, {{a, 2}});
    CHECK(run.Run(second, {{b, three}}).scalar<int>() == 9);
    CHECK(run.finished());
    PartialRun unfinished = session.StartPartialRun({first}, {a});
    CHECK(session.stats().partial_runs == 1);
  }
  CHECK(session.stats().partial_runs == 0);
}

TEST_CASE("threads share a session and its unsent nodes") {
  auto session = Connect();
  const Output x = session.Placeholder<int>();
  const Output twice = x * 2;
  const auto count = [&](int step) {
    Handle value = session.Keep(twice, {{x, 0}});
    for (int i = 0; i < 50; ++i) value = session.Keep(twice - x + step, {{x, value}});
    return value.Download().scalar<int>();
  };
  std::vector<std::future<int>> threads;
  for (int step = 0; step < 6; ++step)
    threads.push_back(std::async(std::launch::async, count, step));
  for (int step = 0; step < 6; ++step) CHECK(threads[step].get() == 50 * step);
  CHECK(session.stats().handles == 0);
}

}  // namespace
}  // namespace graphd::testing
