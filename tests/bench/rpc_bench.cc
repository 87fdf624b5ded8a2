// The C++ side of rpc.py. For each line of standard input that names a job, it checks the job's
// result and prints the seconds that it takes.
//
// Usage: rpc_bench GRAPHD_ADDRESS ECHO_ADDRESS

#include <graphd/graphd.h>
#include <grpcpp/grpcpp.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <iostream>
#include <map>

#include "echo.grpc.pb.h"

namespace graphd::bench {
namespace {

constexpr int kChainLength = 1000;
constexpr int kRounds = 1000;
constexpr int kQuickCalls = 300;
constexpr int64_t kLargeFloats = 16 << 20;

double Seconds(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double MedianSeconds(const std::function<void()>& work) {
  std::vector<double> times(kQuickCalls);
  for (double& time : times) time = Seconds(work);
  std::ranges::sort(times);
  return times[times.size() / 2];
}

void Expect(bool right) { Require(right, kInternal, "a result is wrong"); }

class EchoJobs {
 public:
  explicit EchoJobs(const std::string& address) {
    // As graphd's client does, so that the floor is not the higher for it.
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    stub_ = Echo::NewStub(
        grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments));
    payload_.set_data("four");
  }

  double Unary() {
    return MedianSeconds([&] {
      grpc::ClientContext context;
      Payload reply;
      Expect(stub_->Unary(&context, payload_, &reply).ok());
    });
  }

  double Stream() {
    grpc::ClientContext context;
    const auto stream = stub_->Stream(&context);
    Payload reply;
    return MedianSeconds([&] { Expect(stream->Write(payload_) && stream->Read(&reply)); });
  }

 private:
  std::unique_ptr<Echo::Stub> stub_;
  Payload payload_;
};

class GraphdJobs {
 public:
  explicit GraphdJobs(const std::string& address) : session_(Session::Connect(address)) {
    for (int64_t i = 0; i < kLargeFloats; ++i) large_.mutable_data<float>()[i] = i % 1000;
    large_handle_ = session_.Upload(large_);
  }

  double Unary() { return AddOne(session_); }

  double Stream() {
    Pipeline pipeline = session_.OpenPipeline();
    return AddOne(pipeline);
  }

  double DependentRuns() {
    return Seconds([&] {
      Pipeline pipeline = session_.OpenPipeline();
      Handle value = pipeline.Keep(plus_one_, {{x_, 0.0F}});
      for (int i = 2; i < kChainLength; ++i) value = pipeline.Keep(plus_one_, {{x_, value}});
      Expect(pipeline.Run(plus_one_, {{x_, value}}).scalar<float>() == kChainLength);
    });
  }

  // What TensorFlow's first run does: open a session, send the chain, plan it and run it.
  double FirstRunOfChain() {
    std::optional<Session> session;
    const double connecting = Seconds([&] { session = Session::Connect(session_.target()); });
    const Output x = session->Placeholder<float>({});
    Output y = x;
    for (int i = 0; i < kChainLength; ++i) y = y + 1;
    return connecting + Seconds([&] {
             Expect(session->Run(y, {{x, 0.0F}}).scalar<float>() == kChainLength);
           });
  }

  // Rounds of adding a node and running it, after `earlier` ones that are not timed.
  double Rounds(int earlier) {
    Session session = Session::Connect(session_.target());
    const Output x = session.Placeholder<float>({});
    const auto play = [&](int first, int count) {
      for (int i = first; i < first + count; ++i) {
        Expect(session.Run(x + i, {{x, 1.0F}}).scalar<float>() == static_cast<float>(i + 1));
      }
    };
    play(0, earlier);
    return Seconds([&] { play(earlier, kRounds); });
  }

  double FeedAndFetch() {
    Tensor result;
    const double seconds = Seconds([&] { result = session_.Run(plus_one_, {{x_, large_}}); });
    Expect(std::ranges::equal(result.values<float>(), large_.values<float>(),
                              [](float sum, float value) { return sum == value + 1; }));
    return seconds;
  }

  double KeepIdentity() {
    return MedianSeconds([&] {
      Expect(session_.Keep(same_, {{x_, large_handle_}}).shape()[0] == kLargeFloats);
    });
  }

 private:
  double AddOne(Runner& runner) {
    return MedianSeconds([&] { Expect(runner.Run(plus_one_, {{x_, 1.0F}}).scalar<float>() == 2); });
  }

  Session session_;
  const Output x_ = session_.Placeholder<float>();
  const Output plus_one_ = x_ + 1;
  const Output same_ = session_.Op("Identity", {x_});
  Tensor large_ = Tensor::Allocate(DType::kFloat32, {kLargeFloats});
  Handle large_handle_;
};

}  // namespace
}  // namespace graphd::bench

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  graphd::bench::GraphdJobs graphd(argv[1]);
  graphd::bench::EchoJobs echo(argv[2]);
  const std::map<std::string, std::function<double()>> jobs = {
      {"echo unary", [&] { return echo.Unary(); }},
      {"echo stream", [&] { return echo.Stream(); }},
      {"unary", [&] { return graphd.Unary(); }},
      {"stream", [&] { return graphd.Stream(); }},
      {"dependent runs", [&] { return graphd.DependentRuns(); }},
      {"first run", [&] { return graphd.FirstRunOfChain(); }},
      {"first rounds", [&] { return graphd.Rounds(0); }},
      {"last rounds", [&] { return graphd.Rounds(9 * graphd::bench::kRounds); }},
      {"feed and fetch", [&] { return graphd.FeedAndFetch(); }},
      {"keep identity", [&] { return graphd.KeepIdentity(); }}};
  for (std::string job; std::getline(std::cin, job);) std::cout << jobs.at(job)() << std::endl;
}
