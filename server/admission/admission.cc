#include "server/admission/admission.h"

#include <grpcpp/server_context.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "server/admission/open_call.h"

namespace graphd::server {
namespace {

// More than one, since a call may spend its turn waiting for something else.
constexpr int kTurnsPerCore = 2;

Amounts TenantLimits(const Admission::Options& options) {
  Amounts limits = options.limits.tenant;
  for (int i = 0; i < kResources; ++i) {
    const int64_t whole = options.limits.daemon[i];
    if (limits[i] == 0) limits[i] = options.access != nullptr ? whole - whole / 2 : whole;
  }
  return limits;
}

}  // namespace

Admission::Admission(const Options& options)
    : options_(options),
      turns_(kTurnsPerCore * options.cores),
      quotas_(options.limits.daemon, TenantLimits(options)),
      watcher_([this] { EndStalledCalls(); }) {}

Admission::~Admission() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  watcher_.join();
}

int Admission::EndRevokedCalls() {
  const std::lock_guard lock(mutex_);
  int ended = 0;
  for (OpenCall* call : calls_) {
    if (call->IsStillKnown()) continue;
    call->context_.TryCancel();
    ++ended;
  }
  return ended;
}

std::vector<Admission::Work> Admission::ListWork() const {
  std::vector<Work> work;
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  for (const OpenCall* call : calls_) {
    if (const Activity activity = call->activity_; activity != Activity::kIdle) {
      work.push_back(
          {call->rpc_.name, call->tenant_, call->session_, activity, now - call->began_});
    }
  }
  std::ranges::sort(work, std::greater(), &Work::age);
  return work;
}

Amounts Admission::held() const {
  const std::lock_guard lock(mutex_);
  return quotas_.held();
}

// Sleeps until the next call could be overdue, or for good once none waits for its client.
void Admission::EndStalledCalls() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    const Clock::time_point now = Clock::now();
    Clock::time_point next = Clock::time_point::max();
    for (OpenCall* call : calls_) {
      if (call->stalls_at_ <= now) {
        spdlog::warn("ending {} from {}, which has stalled for {} s (--stall-seconds)",
                     call->rpc_.name, call->peer_, options_.limits.stall_seconds);
        call->stalls_at_ = Clock::time_point::max();
        call->context_.TryCancel();
      }
      next = std::min(next, call->stalls_at_);
    }
    watching_ = next != Clock::time_point::max();
    if (watching_) {
      changed_.wait_until(lock, next, [&] { return stopping_; });
    } else {
      changed_.wait(lock, [&] { return watching_ || stopping_; });
    }
  }
}

}  // namespace graphd::server
