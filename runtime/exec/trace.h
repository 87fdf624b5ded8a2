#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

namespace graphd::runtime {

// The nodes that a call executed, in the order in which they finished.
struct Trace {
  using Clock = std::chrono::steady_clock;
  // A loop may run for ever, and the trace must fit in a reply.
  static constexpr size_t kMaxBytes = 2 << 20;

  struct Event {
    std::string node;
    std::string_view op;
    std::string_view device;
    std::chrono::nanoseconds start;  // Since the trace began.
    std::chrono::nanoseconds duration;
    bool fused_with_next = false;
  };

  void Add(Event event);

  Clock::time_point began = Clock::now();
  std::vector<Event> events;
  size_t bytes = 0;
  bool truncated = false;
};

}  // namespace graphd::runtime
