#include "runtime/session/master.h"

#include <algorithm>

namespace graphd::runtime {
namespace {

constexpr size_t kMaxSessions = 100'000;
constexpr size_t kEndedSessionsRemembered = 4096;
constexpr size_t kIdLength = 26;  // 130 bits.

}  // namespace

struct Master::Entry {
  const std::unique_ptr<Session> session;
  const std::string name;
  const Lease lease;
  const std::string id = RandomToken(kIdLength);
  std::atomic<int> uses = 0;
  std::atomic<Clock::time_point> last_used = Clock::now();
  std::atomic<bool> closed = false;

  Clock::time_point IdleSince(Clock::time_point now) const {
    return uses > 0 ? now : last_used.load();
  }
};

Master::Use::Use(std::shared_ptr<Entry> entry) : entry_(std::move(entry)) { ++entry_->uses; }

Master::Use::~Use() {
  if (!entry_) return;
  entry_->last_used = Clock::now();
  --entry_->uses;
}

Session& Master::Use::operator*() const { return *entry_->session; }
const std::string& Master::Use::id() const { return entry_->id; }
Master::Lease Master::Use::lease() const { return entry_->lease; }
bool Master::Use::closed() const { return entry_->closed; }

Master::Master(Options options)
    : options_(std::move(options)),
      devices_(options_.devices, options_.threads),
      account_(std::make_shared<MemoryAccount>(nullptr, options_.memory_limit,
                                               "the daemon's --memory-limit")),
      reaper_([this] { ExpireLeases(); }) {}

Master::~Master() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  reaper_.join();
}

void Master::Share(std::shared_ptr<const SharedModel> model) {
  const std::string name = model->names().function;
  Require(models_.emplace(name, std::move(model)).second, kNameTaken,
          "there is a model '{}' already", name);
}

std::unique_ptr<Session> Master::NewSession(Passes passes, const std::string& model,
                                            bool repeatable) {
  if (!model.empty() && !models_.contains(model)) {
    std::string loaded;
    for (const auto& entry : models_) loaded += fmt::format(" '{}'", entry.first);
    Fail(kUnknownModel, "there is no model '{}'; the daemon's --model flags loaded{}", model,
         loaded.empty() ? " none" : loaded);
  }
  return std::make_unique<Session>(
      devices_, account_, options_.data_dir,
      Session::Setup{std::move(passes), model.empty() ? nullptr : models_.at(model), repeatable});
}

std::unique_ptr<Session> Master::NewSession(std::unique_ptr<ForeignGraph> graph,
                                            std::shared_ptr<VariableStore> variables) {
  return std::make_unique<Session>(
      devices_, account_, options_.data_dir,
      Session::Setup{.foreign_graph = std::move(graph), .variables = std::move(variables)});
}

std::pair<Master::Use, bool> Master::Open(std::unique_ptr<Session> session, const std::string& name,
                                          Lease lease) {
  const std::shared_ptr<Entry> entry(new Entry{std::move(session), name, lease});
  const std::lock_guard lock(mutex_);
  if (const auto twin = by_name_.find(name); twin != by_name_.end()) {
    return {Use(twin->second), false};
  }
  Require(by_id_.size() < kMaxSessions, kLimitExceeded, "the daemon has at most {} sessions",
          kMaxSessions);
  by_id_.emplace(entry->id, entry);
  if (!name.empty()) by_name_.emplace(name, entry);
  if (lease && Clock::now() + *lease < next_expiry_) changed_.notify_one();
  return {Use(entry), true};
}

std::optional<Master::Use> Master::FindByName(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto found = by_name_.find(name);
  return found != by_name_.end() ? std::optional(Use(found->second)) : std::nullopt;
}

Master::Use Master::Find(const std::string& id) {
  const std::lock_guard lock(mutex_);
  if (const auto found = by_id_.find(id); found != by_id_.end()) return Use(found->second);
  for (const auto& [ended_id, expired] : recently_ended_) {
    if (ended_id != id) continue;
    Require(expired, kSessionClosed, "the session has been closed, and its handles with it");
    Fail(kSessionExpired, "the session's lease ran out, and its handles expired with it");
  }
  Fail(kUnknownSession, "there is no session with that id; the daemon may have been restarted");
}

void Master::Close(const std::string& id) {
  std::unique_lock lock(mutex_);
  if (!by_id_.contains(id)) return;
  std::shared_ptr<Entry> entry = Remove(id, false);
  lock.unlock();
  Dispose(std::move(entry), false);
}

void Master::CloseIf(absl::FunctionRef<bool(const Session&)> chosen) {
  std::vector<std::string> ids;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [id, entry] : by_id_) {
      if (chosen(*entry->session)) ids.push_back(id);
    }
  }
  for (const std::string& id : ids) Close(id);
}

std::vector<Master::Summary> Master::List() const {
  std::vector<std::shared_ptr<Entry>> entries;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [id, entry] : by_id_) entries.push_back(entry);
  }
  std::vector<Summary> summaries;
  for (const auto& entry : entries) {
    const Clock::time_point now = Clock::now();
    summaries.push_back({std::string(entry->session->label()), entry->name, entry->lease,
                         now - entry->IdleSince(now), entry->session->stats()});
  }
  // In the order of their ids, the list would tell something about those.
  std::ranges::sort(summaries, {}, &Summary::label);
  return summaries;
}

std::shared_ptr<Master::Entry> Master::Remove(const std::string& id, bool expired) {
  std::shared_ptr<Entry> entry = std::move(by_id_.extract(id).mapped());
  by_name_.erase(entry->name);
  entry->closed = true;
  recently_ended_.emplace_back(entry->id, expired);
  if (recently_ended_.size() > kEndedSessionsRemembered) recently_ended_.pop_front();
  return entry;
}

// Without the lock, since freeing a large session takes a while.
void Master::Dispose(std::shared_ptr<Entry> entry, bool expired) const {
  const std::string label(entry->session->label());
  const SessionStats stats = entry->session->stats();
  entry.reset();
  if (options_.on_session_end) options_.on_session_end(label, stats, expired);
}

// Sleeps until the first moment at which a lease could run out, so an idle daemon does nothing.
void Master::ExpireLeases() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    const Clock::time_point now = Clock::now();
    std::vector<std::string> due;
    next_expiry_ = Clock::time_point::max();
    for (const auto& [id, entry] : by_id_) {
      if (!entry->lease) continue;
      const Clock::time_point expiry = entry->IdleSince(now) + *entry->lease;
      if (expiry <= now) due.push_back(id);
      next_expiry_ = std::min(next_expiry_, expiry);
    }
    if (due.empty()) {
      changed_.wait_until(lock, next_expiry_);
      continue;
    }
    std::vector<std::shared_ptr<Entry>> expired;
    for (const std::string& id : due) expired.push_back(Remove(id, true));
    lock.unlock();
    for (auto& entry : expired) Dispose(std::move(entry), true);
    lock.lock();
  }
}

}  // namespace graphd::runtime
