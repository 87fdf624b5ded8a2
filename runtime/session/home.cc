#include "runtime/session/home.h"

#include <mutex>
#include <thread>

#include "runtime/session/remote_worker.h"

namespace graphd::runtime {
namespace {

using Presence = RemoteWorker::Presence;

// A master that has only just started has not heard from its workers yet.
constexpr std::chrono::seconds kFirstAnswerTime{1};

// One for all sessions, so that each choice sees the one before.
std::mutex choosing;

}  // namespace

DeviceId Home::Find(Cancellation& cancellation) {
  if (!devices_.has_remotes()) return 0;
  const auto remote = [&](DeviceId id) -> auto& {
    return static_cast<RemoteWorker&>(devices_[id]);
  };
  std::unique_lock lock(choosing);
  if (chosen_ && remote(*chosen_).presence() == Presence::kPresent) return *chosen_;
  lock.unlock();

  const auto give_up = Cancellation::Clock::now() + kFirstAnswerTime;
  for (DeviceId id = devices_.first_remote(); id < devices_.size(); ++id) {
    while (remote(id).presence() == Presence::kUnknown && Cancellation::Clock::now() < give_up) {
      cancellation.Check();
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }

  lock.lock();
  if (chosen_ && remote(*chosen_).presence() == Presence::kPresent) return *chosen_;
  const RemoteWorker* least = nullptr;
  for (DeviceId id = devices_.first_remote(); id < devices_.size(); ++id) {
    if (remote(id).presence() != Presence::kPresent) continue;
    if (least == nullptr || remote(id).load() < least->load()) least = &remote(id);
  }
  if (least == nullptr) return 0;
  chosen_ = least->home();
  return *chosen_;
}

}  // namespace graphd::runtime
