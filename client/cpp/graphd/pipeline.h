#pragma once

#include <memory>
#include <vector>

#include "graphd/runner.h"

namespace graphd {
namespace client {
class CallStream;
struct StreamedCall;
class Step;
}  // namespace client

// Runs that are executed in order, and sent without waiting for each other. Keep returns at once,
// with handles that later runs may feed; Run and Execute wait for their own results. A run that
// feeds the handle of a failed one fails with that one's error. For one thread at a time.
// Made by Session::OpenPipeline.
class Pipeline : public Runner {
 public:
  // A run that has been submitted.
  class Future {
   public:
    // For Request::keep. They can be used at once.
    const std::vector<Handle>& handles() const;
    // Waits for the run, and throws if it failed. Call it once.
    Results Get();

   private:
    friend Pipeline;
    std::shared_ptr<client::Step> step_;
    std::shared_ptr<client::StreamedCall> call_;
  };

  explicit Pipeline(std::shared_ptr<client::SessionCore> session);
  Pipeline(Pipeline&&) = default;
  // Waits for all that was submitted, but reports no failure: call Wait for that.
  ~Pipeline() override;

  Future Submit(const Request& request);
  // Waits for all that was submitted, and throws the first failure that nobody has been told of.
  void Wait();

  Results Execute(const Request& request) override { return Submit(request).Get(); }
  using Runner::Keep;
  std::vector<Handle> Keep(std::vector<Output> fetches, Feeds feeds = {}) override;

 private:
  std::shared_ptr<client::SessionCore> session_;
  std::shared_ptr<client::CallStream> stream_;
};

}  // namespace graphd
