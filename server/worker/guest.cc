#include "server/worker/guest.h"

#include <spdlog/spdlog.h>

#include "runtime/session/names.h"
#include "server/cluster/exchange.h"
#include "server/machine.h"

namespace graphd::server::worker {
namespace {

constexpr size_t kMostGuests = 1024;
// No message is on its way for this long.
constexpr int kSecondsPerAge = 60;

}  // namespace

void Guest::Keep(uint64_t id, Object object) {
  const std::lock_guard lock(mutex_);
  if (released_early_[0].contains(id) || released_early_[1].contains(id)) return;
  objects_.try_emplace(id, std::move(object));
}

template <class T>
T Guest::TryFind(uint64_t id) const {
  const std::lock_guard lock(mutex_);
  const auto found = objects_.find(id);
  const T* object = found != objects_.end() ? std::get_if<T>(&found->second) : nullptr;
  return object != nullptr ? *object : T();
}

Tensor Guest::TryFindTensor(uint64_t id) const { return TryFind<Tensor>(id); }

Tensor Guest::FindTensor(uint64_t id) const {
  Tensor tensor = TryFind<Tensor>(id);
  Require(static_cast<bool>(tensor), kUnknownHandle, "the worker has no tensor {}", id);
  return tensor;
}

Guest::Program Guest::FindProgram(uint64_t id) const {
  Program program = TryFind<Program>(id);
  Require(program != nullptr, kUnknownHandle, "the worker has no program {}", id);
  return program;
}

void Guest::Release(absl::Span<const uint64_t> ids) {
  std::vector<Object> released;  // Freed after the lock is.
  const std::lock_guard lock(mutex_);
  for (const uint64_t id : ids) {
    if (auto entry = objects_.extract(id)) {
      released.push_back(std::move(entry.mapped()));
    } else {
      released_early_[0].insert(id);
    }
  }
}

std::shared_ptr<runtime::RandomStreams> Guest::StreamsOf(uint64_t seed, const Account& account) {
  const std::lock_guard lock(mutex_);
  streams_[0].insert(streams_[1].extract(seed));
  std::shared_ptr<runtime::RandomStreams>& streams = streams_[0][seed];
  if (!streams) streams = std::make_shared<runtime::RandomStreams>(seed, account);
  return streams;
}

void Guest::Age() {
  const std::lock_guard lock(mutex_);
  released_early_[1] = std::exchange(released_early_[0], {});
  std::erase_if(streams_[1], [](const auto& entry) { return entry.second.use_count() == 1; });
  streams_[1].merge(streams_[0]);
}

Guests::Guests() : counter_([this](const std::stop_token& stop) { CountDown(stop); }) {}

std::string Guests::Greet(const std::string& lease, int64_t seconds) {
  const std::lock_guard lock(mutex_);
  auto guest = by_lease_.find(lease);
  if (guest == by_lease_.end()) {
    Require(by_lease_.size() < kMostGuests, kLimitExceeded, "a worker serves at most {} masters",
            kMostGuests);
    guest = by_lease_.emplace(runtime::RandomToken(26), std::make_shared<Guest>()).first;
    spdlog::info("a master has come");
    greeted_.notify_one();
  }
  guest->second->seconds_left_ = seconds;
  return guest->first;
}

std::shared_ptr<Guest> Guests::Find(const std::string& lease) const {
  const std::lock_guard lock(mutex_);
  const auto found = by_lease_.find(lease);
  Require(found != by_lease_.end(), cluster::kUnknownLease, "it has been restarted");
  return found->second;
}

// Seconds are counted rather than read off a clock, so that a worker which was frozen does not take
// its own silence for its masters'.
void Guests::CountDown(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  for (int64_t second = 1; greeted_.wait(lock, stop, [&] { return !by_lease_.empty(); });
       ++second) {
    greeted_.wait_for(lock, stop, std::chrono::seconds(1), [] { return false; });
    if (stop.stop_requested()) return;
    std::vector<std::shared_ptr<Guest>> gone;
    std::erase_if(by_lease_, [&](const auto& entry) {
      Guest& guest = *entry.second;
      if (second % kSecondsPerAge == 0) guest.Age();
      guest.gone_ = guest.seconds_left_-- <= 0;
      if (guest.gone_) gone.push_back(entry.second);
      return guest.gone();
    });
    if (gone.empty()) continue;
    lock.unlock();
    spdlog::info("{} masters have gone, and their tensors are freed", gone.size());
    gone.clear();
    ReturnFreedMemory();
    lock.lock();
  }
}

}  // namespace graphd::server::worker
