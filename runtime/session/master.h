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

inline constexpr Reason kStopping{"STOPPING", Code::kUnavailable};

// Owns the devices, the daemon's memory account, and the tenants with their sessions, whose leases
// it watches. To one tenant, the sessions of another do not exist. Safe across threads.
class Master {
  struct Entry;

 public:
  using Clock = std::chrono::steady_clock;
  // How long a session lasts without a call. One without a lease lasts until it is closed.
  using Lease = std::optional<std::chrono::milliseconds>;

  // How clients find a session, and for how long.
  struct Terms {
    std::string name;
    Lease lease;
    std::string id = RandomToken(26);  // 130 bits, and a secret.
  };

  struct Summary {
    std::shared_ptr<Session> session;  // Holding it renews no lease.
    Terms terms;
    Clock::duration idle;
  };

  struct TenantSummary {
    const Tenant* tenant;
    int64_t sessions = 0;
    int64_t bookkeeping_bytes = 0;
    // These include the sessions that have ended.
    int64_t plan_cache_hits = 0;
    int64_t plan_cache_misses = 0;
    int64_t steps = 0;
    int64_t products_shared = 0;
  };

  // Keeps sessions across restarts.
  class Keeper {
   public:
    virtual ~Keeper() = default;
    virtual int64_t epoch() const = 0;
    // Returns the bytes that it wrote.
    virtual int64_t Save(const Summary& session, Cancellation& cancellation) = 0;
    // The session has ended.
    virtual void Forget(const std::string& id) = 0;
  };

  struct Options {
    std::string devices = "cpu:1";
    int threads = 1;
    Limits limits;
    std::string data_dir;              // Absolute; empty if there is none.
    bool data_dir_per_tenant = false;  // Each gets a folder of its name in there.
    Keeper* keeper = nullptr;
    // Told of each session that has ended: its label, its last state, and whether it expired.
    std::function<void(std::string_view, const SessionStats&, bool)> on_session_end;
  };

  // A session in use. It does not expire meanwhile, and its lease starts anew afterwards.
  class Use {
   public:
    Use(Master& master, std::shared_ptr<Entry> entry);
    Use(Use&&) = default;
    ~Use();

    Session& operator*() const;
    Session* operator->() const { return &**this; }
    const Terms& terms() const;
    Summary summary() const;
    // Work that sees this should stop.
    bool interrupted() const { return (*this)->ended() || master_.interrupted_; }

   private:
    Master& master_;
    std::shared_ptr<Entry> entry_;
  };

  explicit Master(Options options);
  ~Master();

  // A session to load a shared model into, at the daemon's own cost.
  std::unique_ptr<Session> NewModelHolder();
  // Offers a model to sessions, under its function's name. Only before the first call is served.
  void Share(std::shared_ptr<const SharedModel> model);
  // Null for an empty name. Fails with kUnknownModel.
  std::shared_ptr<const SharedModel> FindModel(const std::string& name) const;

  // Makes it on first use.
  Tenant& FindTenant(std::string_view name);
  // A session that no client can reach yet.
  std::unique_ptr<Session> NewSession(std::string_view tenant, Session::Setup setup);
  // Returns it and true, unless its tenant has one of that name already, which is then returned.
  std::pair<Use, bool> Open(std::unique_ptr<Session> session, Terms terms);
  std::optional<Use> FindByName(std::string_view tenant, const std::string& name);
  // Fails, saying why where that is still known, unless the session is open.
  Use Find(std::string_view tenant, const std::string& id);
  // The same for a call that has a session already, and so may go on while the master drains.
  Use FindBeside(const Use& use, const std::string& id);
  // Its memory is free once its calls have stopped. Does nothing to a session that has ended.
  void Close(std::string_view tenant, const std::string& id);

  // From now on, calls fail with kStopping and no lease runs out. Those that are running get
  // `patience`, and are then interrupted. Returns once they have ended.
  void Drain(Clock::duration patience);

  // The sessions of one tenant or of all, by label.
  std::vector<Summary> List(std::optional<std::string_view> tenant = std::nullopt) const;
  std::vector<TenantSummary> Tenants() const;
  DeviceSet& devices() { return devices_; }
  const DeviceSet& devices() const { return devices_; }
  const MemoryAccount& account() const { return *account_; }
  int64_t model_bytes() const;
  const Limits& limits() const { return options_.limits; }
  Keeper* keeper() const { return options_.keeper; }
  int64_t epoch() const { return keeper() != nullptr ? keeper()->epoch() : 1; }

 private:
  using Entries = std::map<std::string, std::shared_ptr<Entry>>;

  struct Tenancy {
    std::unique_ptr<Tenant> tenant;
    Entries by_id;
    Entries by_name;
    std::deque<std::pair<std::string, bool>> recently_ended;  // The id, and whether it expired.
    TenantSummary of_ended;
  };

  // These need the lock.
  Tenancy& TenancyOf(std::string_view tenant);
  void RequireServing() const;
  Use Lookup(std::string_view tenant, const std::string& id);
  void Remove(const Entry& entry, bool expired);

  void Dispose(std::shared_ptr<Entry> entry, bool expired) const;
  void ExpireLeases();

  const Options options_;
  DeviceSet devices_;
  const Account account_;
  Tenant model_tenant_;
  std::map<std::string, std::shared_ptr<const SharedModel>> models_;
  std::atomic<int64_t> uses_ = 0;
  std::atomic<bool> interrupted_ = false;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, Tenancy, std::less<>> tenancies_;
  int64_t sessions_ = 0;
  Clock::time_point next_expiry_ = Clock::time_point::max();
  bool draining_ = false;
  std::thread reaper_;
};

}  // namespace graphd::runtime
