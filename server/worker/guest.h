#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/types/span.h>

#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>
#include <variant>

#include "runtime/plan/plan.h"
#include "runtime/session/random_streams.h"

namespace graphd::server::worker {

// All that a worker holds for one master. Safe across threads.
class Guest {
 public:
  using Program = std::shared_ptr<const runtime::Plan>;
  using Object = std::variant<Tensor, Program>;

  // Does nothing if the id has an object, or has been released before this could come.
  void Keep(uint64_t id, Object object);
  // Nothing if there is none.
  Tensor TryFindTensor(uint64_t id) const;
  Tensor FindTensor(uint64_t id) const;
  Program FindProgram(uint64_t id) const;
  void Release(absl::Span<const uint64_t> ids);

  // Those of a session, which its runs share for as long as they may overlap.
  std::shared_ptr<runtime::RandomStreams> StreamsOf(uint64_t seed, const Account& account);

  // Its lease is over, so work for it should stop.
  bool gone() const { return gone_; }

 private:
  friend class Guests;

  template <class T>
  T TryFind(uint64_t id) const;
  // Drops what has been of no use since the last call.
  void Age();

  mutable std::mutex mutex_;
  absl::flat_hash_map<uint64_t, Object> objects_;
  // Each is the newer, and the older.
  absl::flat_hash_set<uint64_t> released_early_[2];
  std::map<uint64_t, std::shared_ptr<runtime::RandomStreams>> streams_[2];
  std::atomic<bool> gone_ = false;
  int64_t seconds_left_ = 0;
};

// The masters that have greeted a worker lately, by lease. Safe across threads.
class Guests {
 public:
  Guests();

  // Returns the lease: a new one, unless this one is known. With no seconds, ends it instead.
  std::string Greet(const std::string& lease, int64_t seconds);
  // Fails with kUnknownLease.
  std::shared_ptr<Guest> Find(const std::string& lease) const;

 private:
  void CountDown(const std::stop_token& stop);

  mutable std::mutex mutex_;
  std::condition_variable_any greeted_;
  std::map<std::string, std::shared_ptr<Guest>> by_lease_;
  std::jthread counter_;
};

}  // namespace graphd::server::worker
