// Hidden, since they need tests/client/python/test_cpp_mishaps.py to run them and cause the
// mishaps.

#include <future>
#include <iostream>
#include <numeric>

#include "tests/client/daemon.h"

namespace graphd::testing {
namespace {

using namespace std::chrono_literals;

constexpr Reason kRolledBack{"ROLLED_BACK", Code::kFailedPrecondition};
constexpr Reason kHandleLost{"HANDLE_LOST", Code::kNotFound};

void Please(std::string_view mishap) {
  std::cout << "please " << mishap << std::endl;
  std::cin.ignore(1);
}

Tensor Iota(int count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  return Tensor::Of({count}, values);
}

// A request that took effect twice, or never, shows in the count.
struct Counter {
  explicit Counter(SessionOptions options = {}) : session(Session::Local(options)) {
    session.Execute({.targets = {session.Op("AssignVariableOp", {variable, 0})}});
  }

  // A new node each time, which counts and gives the count.
  Output Next() {
    return session.Op("ReadVariableOp", {variable}, {},
                      {.after = {session.Op("AssignAddVariableOp", {variable, 1})}});
  }
  int count() { return session.Run(read).scalar<int>(); }

  // Counts until `count() >= limit`.
  Output Loop(int limit) {
    const Output v = session.Op("Placeholder", {}, {{"dtype", DType::kResource}});
    const Output bump = session.Op("AssignAddVariableOp", {v, 1});
    const Output now = session.Op("ReadVariableOp", {v}, {{"dtype", DType::kInt32}});
    return session.Op(
        "While", {variable},
        {{"cond", session.Define({v}, {now < limit})}, {"body", session.Define({v}, {v}, {bump})}});
  }

  Session session;
  Output variable = session.Op("VarHandleOp", {}, {{"dtype", DType::kInt32}});
  Output read = session.Op("ReadVariableOp", {variable});
};

TEST_CASE_METHOD(Counter, "cuts", "[.]") {
  Please("cut_within 4000");
  const Output x = session.Placeholder<int>();
  int expected = 0;
  for (int round = 0; round < 12; ++round) {
    const Handle kept = session.Keep(Next());
    REQUIRE(session.Adopt(kept).Download().scalar<int>() == ++expected);
    const Output first = Next();
    const Output second = first + x;
    PartialRun steps = session.StartPartialRun({first, second}, {x});
    REQUIRE(steps.Run(first).scalar<int>() == ++expected);
    REQUIRE(steps.Run(second, {{x, 1}}).scalar<int>() == expected + 1);
  }

  Please("cut_within 20000");
  const Output sum = Next() + x;
  Pipeline pipeline = session.OpenPipeline();
  Handle total = session.Upload(Tensor::Scalar(0));
  int expected_total = 0;
  for (int i = 0; i < 300; ++i, expected_total += ++expected)
    total = pipeline.Keep(sum, {{x, total}});
  REQUIRE(pipeline.Run(x, {{x, total}}).scalar<int>() == expected_total);
  total = {};

  Please("cut_within 800000");
  for (int i = 0; i < 4; ++i) {
    const Model model = session.ImportModel(std::getenv("MODEL"));
    REQUIRE(Identical(session.Run(model.outputs["y"], {{model.inputs["x"], 0}}), Iota(100'000)));
  }
  Please("cut_within 12000000");
  const Tensor large = Iota(1'200'000);
  for (int i = 0; i < 3; ++i) REQUIRE(Identical(session.Run(x + 0, {{x, large}}), large));
  CHECK(count() == expected);
  CHECK(Eventually([&] { return session.stats().handles == 0; }));
}

TEST_CASE_METHOD(Counter, "a run goes on through a cut, but not through a stop", "[.]") {
  const Output loop = Loop(1 << 30);
  std::stop_source stop;
  auto run = std::async([&] { session.Execute({.targets = {loop}, .stop = stop.get_token()}); });
  REQUIRE(Eventually([&] { return count() > 0; }));
  Please("cut_now");
  const int before = count();
  CHECK(run.wait_for(100ms) == std::future_status::timeout);
  CHECK(Eventually([&] { return count() > before; }));
  stop.request_stop();
  CHECK_FAILS(run.get(), kCancelled);
  CHECK(Eventually([&] {
    const int earlier = count();
    std::this_thread::sleep_for(50ms);
    return count() == earlier;
  }));
}

TEST_CASE_METHOD(Counter, "restarts", "[.]") {
  const Output next = Next();
  const Handle handle = session.Upload(Iota(1000));
  Pipeline pipeline = session.OpenPipeline();
  int expected = pipeline.Run(next).scalar<int>();
  Please("restart");
  CHECK(pipeline.Run(next).scalar<int>() == ++expected);

  auto restarts = std::async(std::launch::async, [] { Please("restart"), Please("restart"); });
  while (restarts.wait_for(0s) == std::future_status::timeout) {
    for (int i = 0; i < 50; ++i, ++expected) pipeline.Keep(next);
    pipeline.Wait();
    REQUIRE(session.Run(Next()).scalar<int>() == ++expected);
    REQUIRE(Identical(session.Adopt(handle).Download(), Iota(1000)));
  }
  CHECK(count() == expected);
  CHECK(session.epoch() == 1);
}

TEST_CASE("crashes", "[.]") {
  Counter counter({.lease = 4s});
  Session& session = counter.session;
  const Handle saved = session.Keep(counter.Next());
  CHECK(session.Checkpoint() > 0);
  const Output next = counter.Next();
  const Output loop = counter.Loop(5);
  const Output large = session.Constant(Iota(600'000));
  const Model model = session.ImportModel(std::getenv("MODEL"));
  const Handle later = session.Execute({.keep = {next, large}, .targets = {loop}}).handles[0];

  Please("crash");
  std::this_thread::sleep_for(1200ms);  // A renewal of the lease comes first.
  CHECK_FAILS(session.Run(next), kRolledBack);
  CHECK(session.epoch() == 2);
  CHECK(saved.Download().scalar<int>() == 1);
  CHECK_FAILS(later.Download(), kHandleLost);
  CHECK(session.Keep(next).Download().scalar<int>() == 2);
  session.Execute({.targets = {loop}});
  CHECK(counter.count() == 5);
  CHECK_FAILS(session.Run(large), kUnknownNode, "lost in a restart");
  CHECK_FAILS(session.Run(model.outputs["y"]), kUnknownNode, "lost in a restart");

  Please("crash");
  Pipeline pipeline = session.OpenPipeline();
  for (int i = 0; i < 3; ++i) pipeline.Keep(next);
  CHECK_FAILS(pipeline.Wait(), kRolledBack);
  CHECK_NOTHROW(pipeline.Wait());
  CHECK(pipeline.Run(next).scalar<int>() == 2);

  Please("crash");
  session.OpenPipeline().Keep(next);  // Nobody hears of this failure.
  CHECK_FAILS(next.shape(), kRolledBack);
  CHECK(session.epoch() == 4);
}

TEST_CASE("the wait for a daemon ends", "[.]") {
  Counter patient;
  Counter hasty({.retry_for = 200ms});
  const Output next = patient.Next();
  Pipeline pipeline = hasty.session.OpenPipeline();
  hasty.count();
  Please("stop");
  CHECK_FAILS(hasty.count(), kUnreachable, "gave up after 0.2 s");
  CHECK_FAILS(pipeline.Run(hasty.read), kUnreachable, "gave up after 0.2 s");
  CHECK_FAILS(patient.session.Execute({.fetch = {next}, .timeout = 100ms}), kDeadlineExceeded);
  std::stop_source stop;
  auto run =
      std::async([&] { patient.session.Execute({.fetch = {next}, .stop = stop.get_token()}); });
  CHECK(run.wait_for(100ms) == std::future_status::timeout);
  stop.request_stop();
  CHECK_FAILS(run.get(), kCancelled);
  Please("start");
  CHECK(patient.session.Run(next).scalar<int>() == 1);
}

TEST_CASE_METHOD(Counter, "silence", "[.]") {
  Please("go_silent");
  CHECK(session.Run(Next()).scalar<int>() == 1);
  // Pings go on throughout, and the daemon puts up with them.
  CHECK_FAILS(session.Execute({.targets = {EndlessLoop(session)}, .timeout = 45s}),
              kDeadlineExceeded);
}

}  // namespace
}  // namespace graphd::testing
