#include "server/call.h"

#include <algorithm>

namespace graphd::server {
namespace {

constexpr int64_t kLongestLingerMs = 60'000;

}  // namespace

bool Caller::ShouldStop(absl::FunctionRef<bool()> abandoned,
                        Cancellation::Clock::time_point until) const {
  while (!abandoned()) {
    if (supervisor == nullptr || Cancellation::Clock::now() >= std::min(deadline, until) ||
        supervisor->WaitForTurn()) {
      return false;
    }
  }
  return true;
}

void RequireEpoch(const runtime::Master& master, int64_t required) {
  Require(required == 0 || required == master.epoch(), runtime::kRolledBack,
          "the daemon crashed, and the session is back at its last checkpoint: its epoch is {}, "
          "not {}",
          master.epoch(), required);
}

Call::Call(runtime::Master& master, const std::string& session_id, const Caller& caller,
           int64_t required_epoch)
    : use_(master.Find(caller.tenant, session_id)),
      caller_(caller),
      epoch_(master.epoch()),
      cancellation_(caller.deadline,
                    [this] { return caller_.ShouldStop([this] { return IsAbandoned(); }); }) {
  RequireEpoch(master, required_epoch);
  if (caller.supervisor != nullptr) caller.supervisor->OnSession(use_->label());
}

void Call::Linger(const std::string& request_id, int64_t milliseconds) {
  request_id_ = request_id;
  linger_ = std::chrono::milliseconds(std::clamp<int64_t>(milliseconds, 0, kLongestLingerMs));
}

bool Call::IsAbandoned() {
  if (use_.interrupted()) return true;
  if (!caller_.gone()) return false;
  if (linger_ == linger_.zero()) return true;
  const Clock::time_point now = Clock::now();
  if (!unwanted_since_ || session().answers().IsAwaited(request_id_)) unwanted_since_ = now;
  return now - *unwanted_since_ >= linger_;
}

}  // namespace graphd::server
