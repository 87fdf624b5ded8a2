#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

namespace graphd::runtime {

// The positions of a session's random streams. Safe across threads.
class RandomStreams {
 public:
  RandomStreams();

  // Takes `count` positions, and returns the first.
  uint64_t Advance(std::string_view stream, uint64_t count);
  uint64_t seed() const { return seed_; }

 private:
  const uint64_t seed_;
  std::mutex mutex_;
  std::map<std::string, uint64_t, std::less<>> positions_;
};

}  // namespace graphd::runtime
