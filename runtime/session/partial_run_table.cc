#include "runtime/session/partial_run_table.h"

namespace graphd::runtime {
namespace {

constexpr size_t kMaxOpenRuns = 1 << 16;

}  // namespace

std::string PartialRunTable::Add(std::string_view id, std::shared_ptr<PartialRun> run) {
  const Name name = id.empty() ? namer_.NewDaemonName() : namer_.ParseChosen(id, "partial run");
  const std::lock_guard lock(mutex_);
  Require(runs_.size() < kMaxOpenRuns, kLimitExceeded, "a session has at most {} open partial runs",
          kMaxOpenRuns);
  Require(used_.Insert(name), kNameTaken, "there has been a partial run '{}' already", id);
  return runs_.emplace(namer_.Format(name), std::move(run)).first->first;
}

std::shared_ptr<PartialRun> PartialRunTable::Find(std::string_view id) const {
  const std::lock_guard lock(mutex_);
  if (const auto entry = runs_.find(id); entry != runs_.end()) return entry->second;
  const std::optional<Name> name = namer_.Parse(id);
  if (name && (used_.Contains(*name) || namer_.IsFromEarlierEpoch(*name))) FailPartialRunOver(id);
  Fail(kUnknownPartialRun, "there has never been a partial run '{}' in this session", id);
}

void PartialRunTable::Remove(std::string_view id) {
  decltype(runs_)::node_type removed;  // Freed after the lock is.
  const std::lock_guard lock(mutex_);
  if (const auto entry = runs_.find(id); entry != runs_.end()) removed = runs_.extract(entry);
}

int64_t PartialRunTable::size() const {
  const std::lock_guard lock(mutex_);
  return std::ssize(runs_);
}

std::vector<UsedNames::Stretch> PartialRunTable::used_names() const {
  const std::lock_guard lock(mutex_);
  return used_.List();
}

void PartialRunTable::Resume(const std::vector<UsedNames::Stretch>& used_names) {
  const std::lock_guard lock(mutex_);
  used_.Resume(used_names);
}

void FailPartialRunOver(std::string_view id) {
  Fail(kUnknownPartialRun,
       "partial run '{}' is over: it finished, failed, was aborted, or was lost in a restart", id);
}

}  // namespace graphd::runtime
