// graphd's side of formula_bench.py, which builds the graph and calls the turns.
// Usage: formula_bench TARGET SESSION fetch|keep RESULT [TENSOR HANDLE]...
//
// For each number of seconds on standard input, it runs for that long and prints the median time.

#include <graphd/graphd.h>

#include <algorithm>
#include <chrono>
#include <iostream>

namespace graphd::bench {
namespace {

void Main(const std::vector<std::string>& arguments) {
  using Clock = std::chrono::steady_clock;
  Require(arguments.size() >= 4, kBadRequest,
          "run this through: python -m tests.bench.formula_bench");
  Session session = Session::Attach(arguments[0], arguments[1]);
  const bool keep = arguments[2] == "keep";
  const Output result = session.Find(arguments[3]);
  Feeds feeds;
  for (size_t i = 4; i + 1 < arguments.size(); i += 2) {
    feeds.emplace_back(session.Find(arguments[i]), session.Borrow(arguments[i + 1]));
  }
  for (double seconds_left = 0; std::cin >> seconds_left;) {
    std::vector<double> times;
    for (; times.size() < 3 || seconds_left > 0; seconds_left -= times.back()) {
      const Clock::time_point start = Clock::now();
      if (keep) {
        session.Keep(result, feeds);
      } else {
        session.Run(result, feeds);
      }
      times.push_back(std::chrono::duration<double>(Clock::now() - start).count());
    }
    std::ranges::sort(times);
    std::cout << times[times.size() / 2] << std::endl;
  }
}

}  // namespace
}  // namespace graphd::bench

int main(int argc, char** argv) { graphd::bench::Main({argv + 1, argv + argc}); }
