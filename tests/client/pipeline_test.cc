#include "tests/client/daemon.h"

namespace graphd::testing {
namespace {

using namespace std::chrono_literals;

TEST_CASE("dependent runs are pipelined, and their handles work outside too") {
  auto session = Connect();
  const Output x = session.Placeholder<int>();
  const Output next = x + 1;
  Pipeline pipeline = session.OpenPipeline();
  Handle value = session.Upload(Tensor::Scalar(0));
  for (int i = 0; i < 10'000; ++i) value = pipeline.Keep(next, {{x, value}});
  CHECK(session.Run(x, {{x, value}}).scalar<int>() == 10'000);
  CHECK(value.shape() == Shape{});
  CHECK(session.OpenPipeline().Run(next, {{x, value}}).scalar<int>() == 10'001);
  CHECK(Eventually([&] { return session.stats().handles == 1; }));
}

TEST_CASE("what is submitted runs without anyone waiting for it") {
  auto session = Connect();
  const Output one = session.Constant(1);
  Pipeline pipeline = session.OpenPipeline();
  std::vector<Handle> handles;
  for (int i = 0; i < 5; ++i) handles.push_back(pipeline.Keep(one));
  CHECK(Eventually([&] { return session.stats().handles == 5; }));
  handles.clear();
  CHECK(Eventually([&] { return session.stats().handles == 0; }));
}

TEST_CASE("a long pipeline frees its values as it goes") {
  const client::PrivateDaemon daemon({"--memory-limit=8MiB"});
  auto session = Session::Connect(daemon.address());
  const Output x = session.Placeholder<int>();
  const Output next = x + 1;
  Pipeline pipeline = session.OpenPipeline();
  Handle value = session.Upload(Tensor::Zeros(DType::kInt32, {1 << 18}));
  for (int i = 0; i < 500; ++i) value = pipeline.Keep(next, {{x, value}});
  CHECK(value.Download().values<int>().back() == 500);
}

TEST_CASE("large requests and replies do not block each other") {
  auto session = Connect();
  const Output x = session.Placeholder<int>();
  Pipeline pipeline = session.OpenPipeline();
  std::vector<Pipeline::Future> futures;
  const auto value = [](int i) { return Tensor::Of({400'000}, std::vector<int>(400'000, i)); };
  for (int i = 0; i < 40; ++i) futures.push_back(pipeline.Submit({{{x, value(i)}}, {x, x, x}}));
  for (int i = 0; i < 40; ++i) CHECK(Identical(futures[i].Get().values[2], value(i)));
}

TEST_CASE("a failure reaches the runs that depend on it, and no others") {
  auto session = Connect();
  const Output x = session.Placeholder<int>();
  Pipeline pipeline = session.OpenPipeline();
  const Handle failed = pipeline.Keep(1 / x, {{x, 0}});
  const Handle dependent = pipeline.Keep(x, {{x, failed}});
  CHECK(pipeline.Run(x, {{x, 3}}).scalar<int>() == 3);
  CHECK_FAILS(pipeline.Run(x, {{x, dependent}}), kDivisionByZero);
  CHECK_NOTHROW(pipeline.Wait());

  pipeline.Submit({.targets = {EndlessLoop(session)}, .timeout = 10ms});
  CHECK_FAILS(pipeline.Wait(), kDeadlineExceeded);
  CHECK_NOTHROW(pipeline.Wait());
}

TEST_CASE("a daemon that goes fails the calls, and hangs nothing") {
  std::optional<client::PrivateDaemon> daemon(std::in_place);
  auto session = Session::Connect(daemon->address());
  Pipeline pipeline = session.OpenPipeline();
  const Handle never = pipeline.Keep(EndlessLoop(session));
  daemon.reset();
  CHECK_THROWS_AS(never.Download(), Error);
  CHECK_FAILS(session.Run(session.Constant(1)), kUnreachable, session.target());
}

}  // namespace
}  // namespace graphd::testing
