#include "tests/fuzz/support/odd_values.h"

#include <limits>

namespace graphd::fuzz {

int64_t OddInteger(int64_t old, Dice& dice) {
  constexpr int kEdgeBits[] = {15, 16, 20, 24, 28, 30, 31, 31, 32, 32, 40, 55, 56, 62, 63, 63, 63};
  const auto near = [&](uint64_t value) { return static_cast<int64_t>(value + dice.Below(3) - 1); };
  switch (dice.Below(10)) {
    case 0:
    case 1:
      return 0;
    case 2:
      return 1;
    case 3:
      return near(old);
    case 4:
    case 5:
      return dice.Below(14) - 4;
    case 6:
      return near(uint64_t{8} << dice.Below(8));
    default:
      return near((dice.OneIn(4) ? ~uint64_t{0} : 1) << dice.Among(kEdgeBits));
  }
}

double OddNumber(double old, Dice& dice) {
  using Limits = std::numeric_limits<double>;
  const double sizes[] = {0,
                          0.5,
                          1,
                          1e-45,
                          1e-30,
                          1e-7,
                          1e10,
                          1e19,
                          3e38,
                          1e300,
                          Limits::min(),
                          Limits::infinity(),
                          old,
                          old / 2,
                          old * 2,
                          Limits::quiet_NaN()};
  if (dice.OneIn(4)) return static_cast<double>(OddInteger(0, dice));
  return dice.OneIn(3) ? -dice.Among(sizes) : dice.Among(sizes);
}

}  // namespace graphd::fuzz
