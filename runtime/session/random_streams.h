#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "runtime/core/charge.h"

namespace graphd::runtime {

// The positions of a session's random streams. Safe across threads.
class RandomStreams {
 public:
  using Positions = std::map<std::string, uint64_t, std::less<>>;

  static uint64_t NewSeed();
  RandomStreams(uint64_t seed, const Account& account) : seed_(seed), charge_(account) {}

  // Takes `count` positions, and returns the first.
  uint64_t Advance(std::string_view stream, uint64_t count);
  // Moves a stream on to `position`, unless it is past that.
  void Reach(std::string_view stream, uint64_t position);
  uint64_t seed() const { return seed_; }
  Positions positions() const;

 private:
  uint64_t& PositionOf(std::string_view stream);  // Needs the lock.

  const uint64_t seed_;
  mutable std::mutex mutex_;
  Positions positions_;
  Charge charge_;
};

}  // namespace graphd::runtime
