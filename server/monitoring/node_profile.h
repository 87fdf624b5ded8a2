#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <map>
#include <mutex>
#include <string>
#include <tuple>
#include <vector>

#include "runtime/exec/node_watcher.h"

namespace graphd::server {

// The slowest nodes of the last few minutes, from ten calls a second of each session at most.
// Safe across threads.
class NodeProfile {
 public:
  using Clock = std::chrono::steady_clock;

  struct Row {
    std::string tenant;
    std::string session;
    std::string node;
    std::string op;
    int64_t count = 0;
    Clock::duration total = {};
    Clock::duration longest = {};
    Clock::time_point seen;

    Clock::duration mean() const { return total / count; }
  };

  // Times the nodes that its thread executes while it lives.
  class Sample final : runtime::NodeWatcher {
   public:
    Sample(NodeProfile& profile, std::string tenant, std::string session);
    Sample(const Sample&) = delete;
    ~Sample();

   private:
    void OnNode(const runtime::Node& node, std::chrono::nanoseconds time) override;

    NodeProfile& profile_;
    const std::string tenant_;
    const std::string session_;
    int nodes_ = 0;
    std::map<const runtime::Node*, Row> rows_;
  };

  // Whether this call of the session is one to sample.
  bool IsDue(std::string_view session);
  // Slowest first.
  std::vector<Row> Slowest(size_t count) const;

 private:
  void Add(Row row);
  std::vector<Row> SlowestLocked(size_t count) const;

  // By a hash of the session, so that nothing has to be forgotten when one ends.
  std::array<std::atomic<Clock::time_point>, 256> next_sample_ = {};
  mutable std::mutex mutex_;
  std::map<std::tuple<std::string, std::string, std::string>, Row> rows_;
};

}  // namespace graphd::server
