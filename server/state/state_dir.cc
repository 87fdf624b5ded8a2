#include "server/state/state_dir.h"

#include <absl/strings/str_join.h>
#include <spdlog/spdlog.h>
#include <sys/file.h>

#include <thread>

#include "runtime/session/waiting.h"
#include "server/state/ledger_codec.h"
#include "server/state/session_reader.h"
#include "server/state/session_writer.h"

namespace graphd::server::state {
namespace {

constexpr char kRootFile[] = "state";
constexpr char kSessionsFolder[] = "sessions";
constexpr int64_t kLastEpoch = 1'000'000;
constexpr size_t kSavesAtOnce = 8;

File Lock(const path& folder) {
  std::error_code ignored;  // Making the folder itself says what is wrong.
  std::filesystem::create_directories(folder.parent_path(), ignored);
  MakeFolder(folder);
  File opened = Open(folder);
  if (flock(opened.descriptor(), LOCK_EX | LOCK_NB) == 0) return opened;
  Require(errno != EWOULDBLOCK, kNameTaken, "another daemon is using {}", folder.string());
  runtime::checkpoint::FailWithErrno("lock", folder);
}

// The name of a session's folder, which does not give its id away.
std::string KeyOf(const std::string& id) { return Hex(DigestOf(id)); }
std::string VariablesKeyOf(const std::string& tenant) { return KeyOf("variables of " + tenant); }

}  // namespace

struct StateDir::Saved {
  Saved(const path& place, bool exists) : folder(place, exists) {}

  std::timed_mutex mutex;
  SessionFolder folder;
  std::optional<SessionWriter> writer;
  // The session's changes() at its last checkpoint; -1 before the first.
  std::atomic<int64_t> changes = -1;
};

StateDir::StateDir(const path& folder) : folder_(folder), lock_(Lock(folder)) {
  const path sessions = folder_ / kSessionsFolder;
  if (!exists(folder_ / kRootFile) && (!exists(sessions) || is_empty(sessions))) return;
  stored::Root root;
  ReadRecord(folder_ / kRootFile, root);
  Require(root.epoch() >= 1 && root.epoch() < kLastEpoch, kLimitExceeded,
          "{} has been through {} crashes, and its names are used up", folder_.string(),
          root.epoch());
  epoch_ = root.epoch() + (root.running() ? 1 : 0);
  if (root.running())
    spdlog::warn("the last daemon crashed; sessions go back to their checkpoints");
}

void StateDir::Restore(runtime::Master& master) {
  const path sessions = folder_ / kSessionsFolder;
  MakeFolder(sessions);
  std::vector<path> leftovers;
  std::vector<std::string> faults;
  std::vector<std::shared_ptr<Saved>> voids;
  std::map<std::string, KnownBases> bases_by_tenant;
  for (const auto& entry : std::filesystem::directory_iterator(sessions)) {
    const path& place = entry.path();
    if (!entry.is_directory()) continue;
    if (place.extension() == SessionFolder::kUnfinished) {
      leftovers.push_back(place);
      continue;
    }
    try {
      const auto saved = std::make_shared<Saved>(place, true);
      const stored::Session checkpoint = saved->folder.Read();
      const std::string key =
          checkpoint.id().empty() ? VariablesKeyOf(checkpoint.tenant()) : KeyOf(checkpoint.id());
      Require(key == place.filename(), kDamaged, "the folder has been renamed");
      if (IsVoid(checkpoint, epoch_)) {
        voids.push_back(saved);
        continue;
      }
      state::Restore(checkpoint, saved->folder, bases_by_tenant[checkpoint.tenant()], master);
      const std::lock_guard lock(mutex_);
      by_key_.emplace(key, saved);
    } catch (const std::exception& error) {
      faults.push_back(fmt::format("  {}: {}", place.string(), error.what()));
    }
  }
  Require(faults.empty(), kDamaged,
          "these saved sessions cannot be restored, and no file has been changed. Mend the cause, "
          "or move their folders away to start without them:\n{}",
          absl::StrJoin(faults, "\n"));

  WriteRoot(/*running=*/true);
  for (const path& place : leftovers) RemoveLeftover(place);
  for (const auto& saved : voids) saved->folder.Remove();
  for (const auto& [key, saved] : by_key_) saved->folder.Tidy();
  const std::vector<Summary> restored = master.List();
  for (const Summary& summary : restored) {
    Find(KeyOf(summary.terms.id))->changes = static_cast<int64_t>(summary.session->changes());
  }
  spdlog::info("restored {} sessions from {}, in epoch {}", restored.size(), folder_.string(),
               epoch_);
}

void StateDir::SaveLast(runtime::Master& master) {
  std::atomic<int64_t> failures = 0;
  const auto attempt = [&](std::string_view what, absl::FunctionRef<void()> save) {
    try {
      save();
    } catch (const std::exception& error) {
      spdlog::error("{} could not be saved: {}", what, error.what());
      ++failures;
    }
  };
  SaveEach(master.List(), [&](const Summary& summary) {
    Cancellation never;
    attempt(fmt::format("session {}", summary.session->label()),
            [&] { Save(summary, never, never, /*last=*/true); });
  });
  for (const runtime::Master::TenantSummary& summary : master.Tenants()) {
    attempt("TensorFlow's variables",
            [&] { SaveSharedVariables(*summary.tenant, master.devices()); });
  }
  Require(failures == 0, runtime::checkpoint::kFileFailure,
          "{} saves failed; the next daemon will have their last checkpoints, as after a crash",
          failures.load());
  WriteRoot(/*running=*/false);
}

int64_t StateDir::Save(const Summary& summary, Cancellation& cancellation) {
  return Save(summary, cancellation, cancellation);
}

int64_t StateDir::Save(const Summary& summary, Cancellation& waiting, Cancellation& writing,
                       bool last) {
  runtime::Session& session = *summary.session;
  const std::shared_ptr<Saved> saved = Find(KeyOf(summary.terms.id), &session);
  const auto lock =
      saved ? runtime::Lock(saved->mutex, waiting) : std::unique_lock<std::timed_mutex>();
  Require(!session.ended(), kSessionClosed, "the session has ended");
  const auto changes = static_cast<int64_t>(session.changes());
  if (last && changes == saved->changes && session.foreign_graph() == nullptr) {
    // No tensor is read, so this is quick, and needs no remote worker.
    return saved->folder.Amend([&](stored::Session& checkpoint) {
      checkpoint.set_epoch(epoch_);
      *checkpoint.mutable_ledger() = Encode(session.ledger());
    });
  }
  runtime::Snapshot snapshot = session.TakeSnapshot(waiting);
  try {
    const Overdraft overdraft;
    if (!saved->writer) saved->writer.emplace(saved->folder, session);
    const int64_t bytes = saved->writer->Write(
        summary, std::move(snapshot), last ? std::optional(epoch_) : std::nullopt, writing);
    saved->changes = changes;
    ++totals_.checkpoints;
    totals_.bytes += bytes;
    return bytes;
  } catch (const std::exception&) {
    if (!Error::Current().Is(kCancelled)) ++totals_.failures;
    saved->changes = -1;
    saved->writer.reset();
    saved->folder.Abort();
    throw;
  }
}

bool StateDir::HasChanged(const Summary& summary) {
  const std::shared_ptr<Saved> saved = Find(KeyOf(summary.terms.id), summary.session.get());
  return saved && std::cmp_not_equal(saved->changes.load(), summary.session->changes());
}

void StateDir::Forget(const std::string& id) {
  std::unique_lock lock(mutex_);
  const auto entry = by_key_.extract(KeyOf(id));
  lock.unlock();
  if (!entry) return;
  try {
    const std::lock_guard save_is_over(entry.mapped()->mutex);
    entry.mapped()->folder.Remove();
  } catch (const Error& error) {
    spdlog::error("a session that has ended is still on the disk: {}", error.what());
  }
}

std::shared_ptr<StateDir::Saved> StateDir::Find(const std::string& key,
                                                const runtime::Session* session) {
  const std::lock_guard lock(mutex_);
  if (session != nullptr && session->ended()) return nullptr;
  std::shared_ptr<Saved>& saved = by_key_[key];
  if (!saved) saved = std::make_shared<Saved>(folder_ / kSessionsFolder / key, false);
  return saved;
}

void StateDir::SaveSharedVariables(const runtime::Tenant& tenant,
                                   const runtime::DeviceSet& devices) {
  SessionFolder& folder = Find(VariablesKeyOf(tenant.name))->folder;
  if (tenant.shared_variables->size() == 0) return folder.Remove();
  const Overdraft overdraft;
  WriteSharedVariables(folder, tenant, devices, epoch_);
}

void StateDir::WriteRoot(bool running) const {
  stored::Root root;
  root.set_epoch(epoch_);
  root.set_running(running);
  Replace(folder_ / kRootFile, Seal(root));
  lock_.Sync();
}

void SaveEach(const std::vector<StateDir::Summary>& sessions,
              absl::FunctionRef<void(const StateDir::Summary&)> save) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t i = next++; i < sessions.size(); i = next++) save(sessions[i]);
  };
  std::vector<std::jthread> helpers;
  while (helpers.size() + 1 < std::min(sessions.size(), kSavesAtOnce)) helpers.emplace_back(work);
  work();
}

}  // namespace graphd::server::state
