#include "client/workflow/base/console.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "client/workflow/base/text.h"

namespace graphd::workflow {
namespace {

constexpr std::chrono::milliseconds kBetweenBars{100};
constexpr std::chrono::milliseconds kBetweenLines{5000};

int64_t TerminalColumns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

// A full disk or a closed pipe behind the console must not cost a simulation.
void Write(FILE* stream, const std::string& text) {
  std::fputs(text.c_str(), stream);
  std::fflush(stream);
}

}  // namespace

Console::Console() : terminal_(isatty(STDERR_FILENO) == 1) {}

void Console::Say(std::string_view line) { Print(stdout, line); }
void Console::Complain(std::string_view line) { Print(stderr, line); }

void Console::Print(FILE* stream, std::string_view line) {
  const std::lock_guard lock(mutex_);
  const bool redraws = bar_is_drawn_;
  EraseBar();
  Write(stream, Printable(line) + '\n');
  if (redraws) DrawBar();
}

void Console::Expect(int64_t steps) {
  const std::lock_guard lock(mutex_);
  if (total_ == 0) started_ = shown_ = Clock::now();
  total_ += steps;
  Update();
}

void Console::Advance(int64_t steps) {
  const std::lock_guard lock(mutex_);
  done_ += steps;
  Update();
}

void Console::Update() {
  if (done_ == total_) {
    EraseBar();
    if (done_ > 0) Write(stderr, Figures() + '\n');
    done_ = total_ = 0;
  } else if (done_ > 0 && Clock::now() - shown_ >= (terminal_ ? kBetweenBars : kBetweenLines)) {
    shown_ = Clock::now();
    terminal_ ? DrawBar() : Write(stderr, Figures() + '\n');
  }
}

std::string Console::Figures() const {
  const double seconds = std::chrono::duration<double>(Clock::now() - started_).count();
  const double rate = static_cast<double>(done_) / seconds;
  const bool over = done_ == total_;
  const auto time = static_cast<int64_t>(
      std::min(over ? seconds : static_cast<double>(total_ - done_) / rate, 1e15) + 0.5);
  return fmt::format("{}/{} steps, {:.{}f} steps/s, {}:{:02}:{:02} {}", done_, total_, rate,
                     rate < 100 ? 1 : 0, time / 3600, time / 60 % 60, time % 60,
                     over ? "in all" : "left");
}

// A line that wraps could not be erased.
void Console::DrawBar() {
  const std::string figures = Figures();
  const int64_t columns = TerminalColumns() - 1;
  const int64_t width = std::clamp<int64_t>(columns - std::ssize(figures) - 8, 0, 30);
  const double share = static_cast<double>(done_) / static_cast<double>(total_);
  const std::string filled(static_cast<size_t>(share * static_cast<double>(width)), '#');
  const std::string bar = fmt::format("[{:-<{}}] {:3.0f}% {}", filled, width, 100 * share, figures);
  Write(stderr, "\r" + bar.substr(0, columns) + "\x1b[K");
  bar_is_drawn_ = true;
}

void Console::EraseBar() {
  if (bar_is_drawn_) Write(stderr, "\r\x1b[K");
  bar_is_drawn_ = false;
}

}  // namespace graphd::workflow
