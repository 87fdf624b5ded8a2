#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <string_view>

namespace graphd::server {

// How many calls have ended, how, and after how long. Safe across threads.
class CallMetrics {
 public:
  static constexpr std::array kBucketSeconds{25e-6, 100e-6, 250e-6, 1e-3, 2.5e-3, 0.01, 0.025,
                                             0.1,   0.25,   1.0,    2.5,  10.0,   60.0};
  static constexpr int kStatusCodes = 17;

  struct Tally {
    std::array<uint64_t, kStatusCodes> by_code = {};
    // The last has those past every bucket.
    std::array<uint64_t, kBucketSeconds.size() + 1> by_bucket = {};
    double seconds = 0;
  };
  struct Totals {
    std::map<std::string_view, Tally> by_rpc;
    uint64_t strangers = 0;
  };

  // `rpc` is a constant.
  void Count(std::string_view rpc, int status_code, std::chrono::duration<double> time);
  // A call that was refused for its credentials.
  void CountStranger();
  Totals totals() const;

 private:
  mutable std::mutex mutex_;
  Totals totals_;
};

}  // namespace graphd::server
