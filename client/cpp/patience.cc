#include <condition_variable>
#include <mutex>

#include "client/cpp/connection.h"

namespace graphd::client {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds kLongestPause = 250ms;
constexpr std::chrono::milliseconds kLongestQueueing = 1s;

void SleepUntil(std::chrono::system_clock::time_point time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_until(lock, stop, time, [] { return false; });
}

}  // namespace

void Patience::AwaitDaemon(NoAnswer failure, const Limits& limits) {
  const auto allowed = std::min(connection_->retry_for(), limits.retry_for);
  if (allowed <= 0s) throw failure;
  const Clock::time_point start = Clock::now();
  const Clock::time_point give_up = start + allowed - spent_;
  const Clock::time_point end = std::min(give_up, limits.deadline.value_or(give_up));
  while (failure.worth_repeating()) {
    SleepUntil(std::min(Clock::now() + pause_, end), limits.stop);
    pause_ = std::min(pause_ * 2, kLongestPause);
    if (Clock::now() >= end) {
      const Error why = end < give_up ? Error(kDeadlineExceeded, failure.what()) : Error(failure);
      throw NoAnswer(why.Within(end < give_up
                                    ? "the deadline passed"
                                    : fmt::format("gave up after {:g} s", allowed.count() / 1e3)));
    }
    // gRPC connects while a call is queued, but tells what is wrong only to one that is not.
    auto trouble = Probe(limits, std::min(Clock::now() + kLongestQueueing, end), true);
    if (trouble && trouble->Is(kDeadlineExceeded)) trouble = Probe(limits, end, false);
    if (!trouble) {
      spent_ += Clock::now() - start;
      return;
    }
    if (!trouble->Is(kDeadlineExceeded)) failure = *trouble;
  }
  throw failure;
}

std::optional<NoAnswer> Patience::Probe(const Limits& limits, Clock::time_point until,
                                        bool queued) const {
  CallContext context({.deadline = until, .stop = limits.stop});
  context.set_wait_for_ready(queued);
  v1::ListDevicesResponse response;
  try {
    connection_->Check(connection_->stub().ListDevices(&context, {}, &response), context);
  } catch (const NoAnswer& failure) {
    return failure;
  } catch (const Error&) {
    // A refusal is an answer too.
  }
  return std::nullopt;
}

}  // namespace graphd::client
