#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "runtime/session/shared_model.h"

namespace graphd::runtime {

// Owns the devices, the daemon's memory account and the sessions, whose leases it watches.
// Safe across threads.
class Master {
  struct Entry;

 public:
  using Clock = std::chrono::steady_clock;
  // How long a session lasts without a call. One without a lease lasts until it is closed.
  using Lease = std::optional<std::chrono::milliseconds>;

  struct Options {
    std::string devices = "cpu:1";
    int threads = 1;
    int64_t memory_limit = MemoryAccount::kNoLimit;
    std::string data_dir;  // Absolute; empty if there is none.
    // Told of each session that has ended: its label, its last state, and whether it expired.
    std::function<void(std::string_view, const SessionStats&, bool)> on_session_end;
  };

  // A session in use. It does not expire meanwhile, and its lease starts anew afterwards.
  class Use {
   public:
    explicit Use(std::shared_ptr<Entry> entry);
    Use(Use&&) = default;
    ~Use();

    Session& operator*() const;
    Session* operator->() const { return &**this; }
    const std::string& id() const;
    Lease lease() const;
    // Work that sees this should stop.
    bool closed() const;

   private:
    std::shared_ptr<Entry> entry_;
  };

  struct Summary {
    std::string label;
    std::string name;
    Lease lease;
    Clock::duration idle;
    SessionStats stats;
  };

  explicit Master(Options options);
  ~Master();

  // Offers a model to sessions, under its function's name. Only before the first call is served.
  void Share(std::shared_ptr<const SharedModel> model);

  // A session that no client can reach yet, made from the shared `model` if one is named.
  std::unique_ptr<Session> NewSession(Passes passes, const std::string& model = {},
                                      bool repeatable = false);
  std::unique_ptr<Session> NewSession(std::unique_ptr<ForeignGraph> graph,
                                      std::shared_ptr<VariableStore> variables);
  // Gives it an id and returns true, unless one has that `name` already, which is then returned.
  std::pair<Use, bool> Open(std::unique_ptr<Session> session, const std::string& name, Lease lease);
  std::optional<Use> FindByName(const std::string& name);
  // Fails, saying why where that is still known, unless the session is open.
  Use Find(const std::string& id);
  // Its memory is free once its calls have stopped. Does nothing to a session that has ended.
  void Close(const std::string& id);
  void CloseIf(absl::FunctionRef<bool(const Session&)> chosen);

  std::vector<Summary> List() const;
  const DeviceSet& devices() const { return devices_; }
  const MemoryAccount& account() const { return *account_; }

 private:
  std::shared_ptr<Entry> Remove(const std::string& id, bool expired);
  void Dispose(std::shared_ptr<Entry> entry, bool expired) const;
  void ExpireLeases();

  const Options options_;
  DeviceSet devices_;
  const Account account_;
  std::map<std::string, std::shared_ptr<const SharedModel>> models_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, std::shared_ptr<Entry>> by_id_;
  std::map<std::string, std::shared_ptr<Entry>> by_name_;
  std::deque<std::pair<std::string, bool>> recently_ended_;  // The id, and whether it expired.
  Clock::time_point next_expiry_ = Clock::time_point::max();
  bool stopping_ = false;
  std::thread reaper_;
};

}  // namespace graphd::runtime
