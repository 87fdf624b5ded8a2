#include "runtime/session/gate.h"

#include <absl/cleanup/cleanup.h>

#include <bit>

#include "runtime/session/waiting.h"

namespace graphd::runtime {
namespace {

// Steps that overlap leave no quiet moment unless newcomers wait, but a step may never end. So the
// gate shuts for 0.1, 0.4, 1.6 and 6.4 s, is open for longer in between, and starts over in 100 s.
bool ShouldBeShut(Cancellation::Clock::duration waited) {
  const auto tenths = static_cast<uint64_t>(waited / std::chrono::milliseconds(100)) % 1000 + 1;
  return tenths < 128 && std::bit_width(tenths) % 2 == 1;
}

}  // namespace

Gate::Pass::Pass(Gate& gate, Cancellation& cancellation) : gate_(gate) {
  std::unique_lock lock(gate_.mutex_);
  while (gate_.shut_) WaitBriefly(gate_.changed_, lock, cancellation);
  ++gate_.passes_;
}

Gate::Pass::~Pass() {
  const std::lock_guard lock(gate_.mutex_);
  if (--gate_.passes_ > 0 || !gate_.wanted_) return;
  gate_.shut_ = true;
  gate_.changed_.notify_all();
}

void Gate::WhenQuiet(Cancellation& cancellation, absl::FunctionRef<void()> look) {
  const absl::Cleanup open = [&] {
    const std::lock_guard lock(mutex_);
    wanted_ = shut_ = false;
    changed_.notify_all();
  };
  const auto start = Cancellation::Clock::now();
  std::unique_lock lock(mutex_);
  for (wanted_ = shut_ = true; passes_ > 0; WaitBriefly(changed_, lock, cancellation)) {
    shut_ = ShouldBeShut(Cancellation::Clock::now() - start);
  }
  lock.unlock();
  look();
}

}  // namespace graphd::runtime
