#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string_view>

namespace graphd::workflow {

// Lines for the user, and beneath them the progress of all simulations together: a bar on a
// terminal, and otherwise a line now and then. Safe across threads.
class Console {
 public:
  Console();

  void Say(std::string_view line);
  void Complain(std::string_view line);

  // Adds steps that are to come. A negative count takes back those that will not.
  void Expect(int64_t steps);
  void Advance(int64_t steps);

 private:
  using Clock = std::chrono::steady_clock;

  void Print(FILE* stream, std::string_view line);
  void Update();
  std::string Figures() const;
  void DrawBar();
  void EraseBar();

  const bool terminal_;
  std::mutex mutex_;
  int64_t done_ = 0;
  int64_t total_ = 0;
  Clock::time_point started_;
  Clock::time_point shown_;
  bool bar_is_drawn_ = false;
};

}  // namespace graphd::workflow
