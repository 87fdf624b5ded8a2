#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runtime/device/remote_buffer.h"
#include "runtime/session/names.h"

namespace graphd::runtime {

// The tensors that a session keeps for its clients. A handle is reserved, then made or abandoned,
// then released; its name never comes back. Safe across threads.
class HandleStore {
 public:
  // A name set aside for a tensor that is still to come. Dropping it abandons the name.
  class Reservation {
   public:
    Reservation(Reservation&& other) noexcept
        : store_(std::exchange(other.store_, nullptr)), name_(other.name_) {}
    ~Reservation();

    std::string handle() const { return store_->namer_.Format(name_); }
    // Makes the handle, unless it has been released meanwhile. `tensor` is dense or appended.
    void Commit(Tensor tensor) &&;

   private:
    friend HandleStore;
    Reservation(HandleStore& store, Name name) : store_(&store), name_(name) {}

    HandleStore* store_;
    Name name_;
  };

  struct Totals {
    int64_t handles = 0;
    int64_t bytes = 0;
  };

  // `account` pays for the entries, though not for their tensors.
  HandleStore(Namer& namer, const Account& account)
      : namer_(namer), used_(account), charge_(account) {}

  // An empty `handle` leaves naming to the daemon. Fails with kNameTaken.
  Reservation Reserve(std::string_view handle);
  // Fails, saying why, if the handle is not alive.
  Tensor Find(std::string_view handle) const;
  // Does nothing to a dead handle, and keeps one that is not made yet from ever being made.
  void Release(std::string_view handle);
  // Uses up a client's name, as a dropped reservation would. Does nothing to one that is used.
  void Forfeit(std::string_view handle);

  Totals totals() const;
  // At most `count` live handles, in order, that come after `after`; from the first if it is empty.
  std::vector<std::pair<std::string, Tensor>> List(std::string_view after, size_t count) const;

  // Rises whenever a handle is made or released.
  uint64_t changes() const;
  // All live handles, in order.
  std::vector<std::pair<Name, Tensor>> contents() const;
  std::vector<UsedNames::Stretch> used_names() const;
  void Restore(Name name, Tensor tensor);
  void Resume(const std::vector<UsedNames::Stretch>& used_names);

 private:
  void Abandon(Name name);
  // These need the lock.
  void Make(Tensor& place, Tensor tensor);
  bool TryToUseUp(Name name);
  bool TryToRecord(Name name);

  Namer& namer_;
  mutable std::mutex mutex_;
  std::map<Name, Tensor> tensors_;  // A reserved name has no tensor yet.
  Totals totals_;
  uint64_t changes_ = 0;
  UsedNames used_;
  Charge charge_;
  std::deque<Name> recently_abandoned_;
};

}  // namespace graphd::runtime
