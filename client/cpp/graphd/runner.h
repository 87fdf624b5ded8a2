#pragma once

#include <chrono>
#include <optional>
#include <stop_token>
#include <string>
#include <variant>
#include <vector>

#include "graphd/handle.h"
#include "graphd/output.h"

namespace graphd {

struct Feed {
  Feed(Output tensor, Handle handle) : tensor(std::move(tensor)), value(std::move(handle)) {}
  Feed(Output tensor, Tensor value) : tensor(std::move(tensor)), value(std::move(value)) {}
  Feed(Output tensor, Number auto number) : Feed(std::move(tensor), Tensor::Scalar(number)) {}

  Output tensor;
  std::variant<Handle, Tensor> value;
};
using Feeds = std::vector<Feed>;

// All that one step can ask for. Values of any size may be fed and fetched.
struct Request {
  Feeds feeds;
  std::vector<Output> fetch;    // Come back as values.
  std::vector<Output> keep;     // Stay in the daemon, and come back as handles.
  std::vector<Output> targets;  // Run for their effects.
  std::optional<std::chrono::milliseconds> timeout;
  std::stop_token stop;  // Cancels the step; in a Pipeline it has no effect.
  bool trace = false;
};

struct TraceEvent {
  std::string node;
  std::string op;
  std::string device;
  std::chrono::nanoseconds start;
  std::chrono::nanoseconds duration;
  // It ran in one pass with the next event, the last of which has the duration of them all.
  bool fused_with_next = false;
};

struct Results {
  std::vector<Tensor> values;   // For Request::fetch.
  std::vector<Handle> handles;  // For Request::keep.
  std::vector<TraceEvent> trace;
  bool trace_truncated = false;  // The events stop at 2 MiB.
};

// Something that runs steps: a Session, a PartialRun or a Pipeline.
class Runner {
 public:
  virtual ~Runner() = default;

  virtual Results Execute(const Request& request) = 0;

  Tensor Run(const Output& fetch, Feeds feeds = {});
  std::vector<Tensor> Run(std::vector<Output> fetches, Feeds feeds = {});
  Handle Keep(const Output& fetch, Feeds feeds = {});
  virtual std::vector<Handle> Keep(std::vector<Output> fetches, Feeds feeds = {});
};

}  // namespace graphd
