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

void Caretaker::ReleaseNow(std::string handle) {
  QueueRelease(std::move(handle));
  try {
    Limits limits = Limits::OfChore();
    limits.retry_for = {};
    Flush(limits);
  } catch (const Error&) {
    // The session's next call will tell its user.
  }
}

void Caretaker::QueueCancellation(std::string request_id) {
  const std::lock_guard lock(mutex_);
  cancellations_.push_back(std::move(request_id));
  queued_.notify_one();
}

void Caretaker::Flush(const Limits& limits) {
  SendCancellations(limits);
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

void Caretaker::SendCancellations(const Limits& limits) {
  v1::CancelRequestsRequest request;
  {
    const std::lock_guard lock(mutex_);
    for (std::string& id : std::exchange(cancellations_, {}))
      request.add_request_ids(std::move(id));
  }
  if (request.request_ids().empty()) return;
  request.set_session_id(session_id_);
  try {
    connection_.Call(&Stub::CancelRequests, request, limits);
  } catch (const NoAnswer&) {
    for (const std::string& id : request.request_ids()) QueueCancellation(id);
    throw;
  }
}

void Caretaker::Work(const std::stop_token& stop) {
  const milliseconds delay = std::min(kReleaseDelay, renewal_interval_);
  for (bool failed = false;;) {
    const auto urgent = [&] { return !cancellations_.empty() && !failed; };
    std::unique_lock lock(mutex_);
    idle_ = true;
    const bool has_work = queued_.wait_for(lock, stop, renewal_interval_, [&] {
      return !releases_.empty() || !cancellations_.empty();
    });
    idle_ = false;
    if (has_work) queued_.wait_for(lock, stop, delay, urgent);
    lock.unlock();
    if (stop.stop_requested()) return;
    try {
      // Like any call, this renews the lease, even with nothing to release.
      Flush(Limits::Within(kCallTimeout, stop));
      failed = false;
    } catch (const Error& error) {
      // The session's next call will tell its user. A daemon that is unreachable may come back.
      if (error.code() == Code::kNotFound) return;
      failed = true;
    }
  }
}

}  // namespace graphd::client
