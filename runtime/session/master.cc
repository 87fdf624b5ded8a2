#include "runtime/session/master.h"

#include <algorithm>
#include <filesystem>

namespace graphd::runtime {
namespace {

constexpr size_t kEndedSessionsRemembered = 4096;

void AddCounters(const SessionStats& stats, Master::TenantSummary& sum) {
  sum.plan_cache_hits += stats.plans.hits;
  sum.plan_cache_misses += stats.plans.misses;
  sum.steps += stats.steps;
  sum.products_shared += stats.products_shared;
}

std::string DataDirOf(std::string_view tenant, const Master::Options& options) {
  if (options.data_dir.empty() || !options.data_dir_per_tenant) return options.data_dir;
  const std::filesystem::path folder = std::filesystem::path(options.data_dir) / tenant;
  std::error_code ignored;  // An op that needs the folder will say what is wrong with it.
  std::filesystem::create_directory(folder, ignored);
  return folder;
}

}  // namespace

struct Master::Entry {
  const std::shared_ptr<Session> session;
  const Terms terms;
  std::atomic<int> uses = 0;
  std::atomic<Clock::time_point> last_used = Clock::now();

  Clock::time_point IdleSince(Clock::time_point now) const {
    return uses > 0 ? now : std::min(now, last_used.load());
  }
  Summary summary(Clock::time_point now) const { return {session, terms, now - IdleSince(now)}; }
};

Master::Use::Use(Master& master, std::shared_ptr<Entry> entry)
    : master_(master), entry_(std::move(entry)) {
  ++entry_->uses;
  ++master_.uses_;
}

Master::Use::~Use() {
  if (!entry_) return;
  entry_->last_used = Clock::now();
  --entry_->uses;
  --master_.uses_;
}

Session& Master::Use::operator*() const { return *entry_->session; }
const Master::Terms& Master::Use::terms() const { return entry_->terms; }
Master::Summary Master::Use::summary() const { return entry_->summary(Clock::now()); }

Master::Master(Options options)
    : options_(std::move(options)),
      devices_(options_.devices, options_.threads),
      account_(std::make_shared<MemoryAccount>(nullptr, options_.limits.memory,
                                               "the daemon's --memory-limit")),
      model_tenant_{.account = account_, .daemon_account = *account_},
      reaper_([this] { ExpireLeases(); }) {}

Master::~Master() {
  Drain({});
  reaper_.join();
}

std::unique_ptr<Session> Master::NewModelHolder() {
  return std::make_unique<Session>(devices_, model_tenant_, Limits{.memory = account_->limit()},
                                   epoch(), Session::Setup());
}

void Master::Share(std::shared_ptr<const SharedModel> model) {
  const std::string name = model->names().function;
  Require(models_.emplace(name, std::move(model)).second, kNameTaken,
          "there is a model '{}' already", name);
}

std::shared_ptr<const SharedModel> Master::FindModel(const std::string& name) const {
  if (name.empty()) return nullptr;
  if (const auto found = models_.find(name); found != models_.end()) return found->second;
  std::string loaded;
  for (const auto& entry : models_) loaded += fmt::format(" '{}'", entry.first);
  Fail(kUnknownModel, "there is no model '{}'; the daemon's --model flags loaded{}", name,
       loaded.empty() ? " none" : loaded);
}

int64_t Master::model_bytes() const {
  int64_t bytes = 0;
  for (const auto& entry : models_) bytes += entry.second->holder().stats().memory_bytes;
  return bytes;
}

Tenant& Master::FindTenant(std::string_view name) {
  const std::lock_guard lock(mutex_);
  return *TenancyOf(name).tenant;
}

std::unique_ptr<Session> Master::NewSession(std::string_view tenant, Session::Setup setup) {
  return std::make_unique<Session>(devices_, FindTenant(tenant), limits(), epoch(),
                                   std::move(setup));
}

std::pair<Master::Use, bool> Master::Open(std::unique_ptr<Session> session, Terms terms) {
  const std::shared_ptr<Entry> entry(new Entry{std::move(session), std::move(terms)});
  const auto& [name, lease, id] = entry->terms;
  const std::lock_guard lock(mutex_);
  RequireServing();
  Tenancy& tenancy = TenancyOf(entry->session->tenant().name);
  if (const auto twin = tenancy.by_name.find(name); twin != tenancy.by_name.end()) {
    return {Use(*this, twin->second), false};
  }
  Require(!tenancy.by_id.contains(id), kNameTaken, "there is a session with that id already");
  Require(std::ssize(tenancy.by_id) < limits().tenant_sessions, kLimitExceeded,
          "a tenant has at most {} sessions (--max-tenant-sessions)", limits().tenant_sessions);
  Require(sessions_ < limits().sessions, kLimitExceeded,
          "the daemon has at most {} sessions (--max-sessions)", limits().sessions);
  ++sessions_;
  tenancy.by_id.emplace(id, entry);
  if (!name.empty()) tenancy.by_name.emplace(name, entry);
  if (lease && Clock::now() + *lease < next_expiry_) changed_.notify_one();
  return {Use(*this, entry), true};
}

std::optional<Master::Use> Master::FindByName(std::string_view tenant, const std::string& name) {
  const std::lock_guard lock(mutex_);
  RequireServing();
  const Entries& named = TenancyOf(tenant).by_name;
  const auto found = named.find(name);
  return found != named.end() ? std::optional(Use(*this, found->second)) : std::nullopt;
}

Master::Use Master::Find(std::string_view tenant, const std::string& id) {
  const std::lock_guard lock(mutex_);
  RequireServing();
  return Lookup(tenant, id);
}

Master::Use Master::FindBeside(const Use& use, const std::string& id) {
  const std::lock_guard lock(mutex_);
  return Lookup(use->tenant().name, id);
}

void Master::Close(std::string_view tenant, const std::string& id) {
  std::unique_lock lock(mutex_);
  RequireServing();
  const Entries& open = TenancyOf(tenant).by_id;
  if (!open.contains(id)) return;
  std::shared_ptr<Entry> entry = open.at(id);
  Remove(*entry, false);
  lock.unlock();
  Dispose(std::move(entry), false);
}

void Master::Drain(Clock::duration patience) {
  {
    const std::lock_guard lock(mutex_);
    draining_ = true;
  }
  changed_.notify_one();
  const Clock::time_point give_up = Clock::now() + patience;
  for (; uses_ > 0; std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    interrupted_ = Clock::now() >= give_up;
  }
}

std::vector<Master::Summary> Master::List(std::optional<std::string_view> tenant) const {
  std::vector<Summary> summaries;
  {
    const std::lock_guard lock(mutex_);
    const Clock::time_point now = Clock::now();
    for (const auto& [name, tenancy] : tenancies_) {
      if (tenant && name != *tenant) continue;
      for (const auto& [id, entry] : tenancy.by_id) summaries.push_back(entry->summary(now));
    }
  }
  // In the order of their ids, the list would tell something about those.
  std::ranges::sort(summaries, {}, [](const Summary& summary) { return summary.session->label(); });
  return summaries;
}

std::vector<Master::TenantSummary> Master::Tenants() const {
  std::vector<TenantSummary> summaries;
  const std::lock_guard lock(mutex_);
  for (const auto& [name, tenancy] : tenancies_) {
    TenantSummary& sum = summaries.emplace_back(tenancy.of_ended);
    sum.sessions = std::ssize(tenancy.by_id);
    for (const auto& [id, entry] : tenancy.by_id) {
      const SessionStats stats = entry->session->stats();
      sum.bookkeeping_bytes += stats.bookkeeping_bytes;
      AddCounters(stats, sum);
    }
  }
  return summaries;
}

Master::Tenancy& Master::TenancyOf(std::string_view tenant) {
  if (const auto found = tenancies_.find(tenant); found != tenancies_.end()) return found->second;
  const auto account = std::make_shared<MemoryAccount>(account_, limits().tenant_memory,
                                                       "the tenant's --tenant-memory-limit");
  Tenancy tenancy;
  tenancy.tenant.reset(
      new Tenant{std::string(tenant), account, *account_, DataDirOf(tenant, options_)});
  tenancy.of_ended.tenant = tenancy.tenant.get();
  return tenancies_.emplace(tenant, std::move(tenancy)).first->second;
}

void Master::RequireServing() const { Require(!draining_, kStopping, "the daemon is stopping"); }

Master::Use Master::Lookup(std::string_view tenant, const std::string& id) {
  const Tenancy& tenancy = TenancyOf(tenant);
  if (const auto found = tenancy.by_id.find(id); found != tenancy.by_id.end()) {
    return {*this, found->second};
  }
  for (const auto& [ended_id, expired] : tenancy.recently_ended) {
    if (ended_id != id) continue;
    Require(expired, kSessionClosed, "the session has been closed, and its handles with it");
    Fail(kSessionExpired, "the session's lease ran out, and its handles expired with it");
  }
  Fail(kUnknownSession, "there is no session with that id; it may have been lost in a restart");
}

void Master::Remove(const Entry& entry, bool expired) {
  Tenancy& tenancy = TenancyOf(entry.session->tenant().name);
  entry.session->End();
  --sessions_;
  tenancy.by_id.erase(entry.terms.id);
  tenancy.by_name.erase(entry.terms.name);
  AddCounters(entry.session->stats(), tenancy.of_ended);
  tenancy.recently_ended.emplace_back(entry.terms.id, expired);
  if (tenancy.recently_ended.size() > kEndedSessionsRemembered) tenancy.recently_ended.pop_front();
}

// Without the lock, since freeing a large session takes a while.
void Master::Dispose(std::shared_ptr<Entry> entry, bool expired) const {
  if (keeper() != nullptr) keeper()->Forget(entry->terms.id);
  const std::string label(entry->session->label());
  const SessionStats stats = entry->session->stats();
  entry.reset();
  if (options_.on_session_end) options_.on_session_end(label, stats, expired);
}

// Sleeps until the first moment at which a lease could run out, so an idle daemon does nothing.
void Master::ExpireLeases() {
  std::unique_lock lock(mutex_);
  while (!draining_) {
    const Clock::time_point now = Clock::now();
    std::vector<std::shared_ptr<Entry>> due;
    next_expiry_ = Clock::time_point::max();
    for (const auto& [name, tenancy] : tenancies_) {
      for (const auto& [id, entry] : tenancy.by_id) {
        if (!entry->terms.lease) continue;
        const Clock::time_point expiry = entry->IdleSince(now) + *entry->terms.lease;
        if (expiry <= now) due.push_back(entry);
        next_expiry_ = std::min(next_expiry_, expiry);
      }
    }
    if (due.empty()) {
      changed_.wait_until(lock, next_expiry_);
      continue;
    }
    for (const auto& entry : due) Remove(*entry, true);
    lock.unlock();
    for (auto& entry : due) Dispose(std::move(entry), true);
    lock.lock();
  }
}

}  // namespace graphd::runtime
