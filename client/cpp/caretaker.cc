#include "client/cpp/caretaker.h"

#include <utility>

namespace graphd::client {
namespace {

using std::chrono::milliseconds;

// How long a release waits for a call to ride on.
constexpr milliseconds kReleaseDelay{200};
constexpr milliseconds kCallTimeout{30'000};

}  // namespace

Caretaker::Caretaker(Connection& connection, std::string session_id, milliseconds lease)
    : connection_(connection),
      session_id_(std::move(session_id)),
      renewal_interval_(lease.count() > 0 ? std::max(lease / 4, milliseconds(1))
                                          : std::chrono::hours(24)),
      thread_([this](const std::stop_token& stop) { Work(stop); }) {}

void Caretaker::QueueRelease(std::string handle) {
  const std::lock_guard lock(mutex_);
  releases_.push_back(std::move(handle));
  if (idle_) queued_.notify_one();
}

std::vector<std::string> Caretaker::TakeReleases() {
  const std::lock_guard lock(mutex_);
  return std::exchange(releases_, {});
}

void Caretaker::Flush(const Limits& limits) {
  v1::ReleaseHandlesRequest request;
  request.set_session_id(session_id_);
  for (std::string& handle : TakeReleases()) request.add_handles(std::move(handle));
  try {
    connection_.Call(&Stub::ReleaseHandles, request, limits);
  } catch (const Error& error) {
    if (error.code() == Code::kNotFound) throw;
    for (const std::string& handle : request.handles()) QueueRelease(handle);
    throw;
  }
}

void Caretaker::Stop() { thread_ = {}; }

void Caretaker::Work(const std::stop_token& stop) {
  while (true) {
    std::unique_lock lock(mutex_);
    idle_ = true;
    const bool has_releases =
        queued_.wait_for(lock, stop, renewal_interval_, [&] { return !releases_.empty(); });
    idle_ = false;
    if (has_releases) {
      queued_.wait_for(lock, stop, std::min(kReleaseDelay, renewal_interval_),
                       [] { return false; });
    }
    lock.unlock();
    if (stop.stop_requested()) return;
    try {
      // Like any call, this renews the lease, even with nothing to release.
      Flush(Limits::Within(kCallTimeout, stop));
    } catch (const Error& error) {
      // The session's next call will tell its user. A daemon that is unreachable may come back.
      if (error.code() == Code::kNotFound) return;
    }
  }
}

}  // namespace graphd::client
