#pragma once

#include <cstdint>
#include <iterator>
#include <random>

namespace graphd::fuzz {

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  int Below(size_t count) { return static_cast<int>(engine_() % count); }
  bool OneIn(int count) { return Below(count) == 0; }
  // From a range that is not empty.
  decltype(auto) Among(auto&& range) {
    return *std::next(std::begin(range), Below(std::size(range)));
  }

 private:
  std::minstd_rand engine_;
};

// Mostly near `old` or small, and otherwise at the edge of a type or of a kernel's tile.
int64_t OddInteger(int64_t old, Dice& dice);
double OddNumber(double old, Dice& dice);

}  // namespace graphd::fuzz
