#include "server/admission/turns.h"

#include <algorithm>
#include <tuple>

namespace graphd::server {
namespace {

constexpr std::chrono::milliseconds kTurn{20};
// A call that is this late to hand its turn back loses it. It may be stuck on a lock that a waiting
// call holds.
constexpr std::chrono::milliseconds kOverdue{50};
constexpr std::chrono::milliseconds kLongestWait{50};

}  // namespace

Turns::Taker::Taker(Turns& turns, Party& tenant, Party& connection)
    : turns_(turns), tenant_(tenant), connection_(connection) {}

Turns::Taker::~Taker() {
  const std::lock_guard lock(turns_.mutex_);
  std::erase(waiting_ ? turns_.waiting_ : turns_.running_, this);
  turns_.GrantFreeTurns();
}

bool Turns::Taker::Wait() {
  std::unique_lock lock(turns_.mutex_);
  if (!waiting_) {
    if (Clock::now() < turn_ends_) return true;
    turns_.running_.reserve(turns_.count_);  // So that granting cannot fail.
    turns_.waiting_.push_back(this);
    std::erase(turns_.running_, this);
    waiting_ = true;
  }
  turns_.GrantFreeTurns();
  return granted_.wait_for(lock, kLongestWait, [&] { return !waiting_; });
}

void Turns::GrantFreeTurns() {
  const auto now = Taker::Clock::now();
  std::erase_if(running_, [&](const Taker* taker) { return now > taker->turn_ends_ + kOverdue; });
  while (running_.size() < count_ && !waiting_.empty()) {
    const auto next = std::ranges::min_element(waiting_, {}, [](const Taker* taker) {
      return std::tuple(taker->tenant_.last_turn_, taker->connection_.last_turn_,
                        taker->last_turn_);
    });
    Taker& taker = **next;
    waiting_.erase(next);
    running_.push_back(&taker);
    taker.tenant_.last_turn_ = taker.connection_.last_turn_ = taker.last_turn_ = ++turns_;
    taker.waiting_ = false;
    taker.turn_ends_ = now + kTurn;
    taker.granted_.notify_one();
  }
}

}  // namespace graphd::server
