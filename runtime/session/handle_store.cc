#include "runtime/session/handle_store.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>

namespace graphd::runtime {
namespace {

constexpr size_t kMaxHandles = 1 << 24;
constexpr size_t kAbandonedNamesRemembered = 4096;
constexpr int64_t kBytesPerHandle = sizeof(Tensor) + sizeof(Buffer) + 96;

}  // namespace

HandleStore::Reservation::~Reservation() {
  if (store_ != nullptr) store_->Abandon(name_);
}

void HandleStore::Reservation::Commit(Tensor tensor) && {
  HandleStore& store = *std::exchange(store_, nullptr);
  const std::lock_guard lock(store.mutex_);
  const auto entry = store.tensors_.find(name_);
  if (entry != store.tensors_.end()) store.Make(entry->second, std::move(tensor));
}

HandleStore::Reservation HandleStore::Reserve(std::string_view handle) {
  const std::lock_guard lock(mutex_);
  Require(tensors_.size() < kMaxHandles, kLimitExceeded, "a session has at most {} handles",
          kMaxHandles);
  const Name name = handle.empty() ? namer_.NewDaemonName() : namer_.ParseChosen(handle, "handle");
  charge_.Add(kBytesPerHandle);
  absl::Cleanup refund = [&] { charge_.Remove(kBytesPerHandle); };
  Require(used_.Insert(name), kNameTaken, "handle '{}' has been used or released already", handle);
  std::move(refund).Cancel();
  tensors_.try_emplace(name);
  return {*this, name};
}

Tensor HandleStore::Find(std::string_view handle) const {
  const std::optional<Name> name = namer_.Parse(handle);
  Require(name.has_value(), kUnknownHandle, "'{}' is not a handle of this session", handle);
  const std::lock_guard lock(mutex_);
  if (const auto entry = tensors_.find(*name); entry != tensors_.end()) {
    Require(static_cast<bool>(entry->second), kHandleNotMade,
            "handle '{}' is not made yet: the call that makes it has not finished", handle);
    if (const auto* remote = RemoteBuffer::Of(entry->second); remote != nullptr && remote->lost()) {
      Fail(kHandleLost, "handle '{}' was lost with {}", handle, remote->worker());
    }
    return entry->second;
  }
  Require(!namer_.IsFromEarlierEpoch(*name) || used_.Contains(*name), kHandleLost,
          "handle '{}' was lost in a restart: the session's last checkpoint before the daemon "
          "crashed did not have it",
          handle);
  Require(used_.Contains(*name), kUnknownHandle, "there has never been a handle '{}'", handle);
  Require(std::ranges::count(recently_abandoned_, *name) == 0, kHandleNotMade,
          "handle '{}' was never made: its call failed, or did not fetch it", handle);
  Fail(kHandleReleased, "handle '{}' has been released", handle);
}

void HandleStore::Release(std::string_view handle) {
  const std::optional<Name> name = namer_.Parse(handle);
  if (!name) return;
  Tensor released;  // Freed after the lock is.
  const std::lock_guard lock(mutex_);
  const auto entry = tensors_.find(*name);
  if (entry == tensors_.end()) {
    TryToUseUp(*name);
    return;
  }
  released = std::move(entry->second);
  tensors_.erase(entry);
  charge_.Remove(kBytesPerHandle);
  if (!released) return;
  if (namer_.IsFromEarlierEpoch(*name)) TryToRecord(*name);
  ++changes_;
  --totals_.handles;
  totals_.bytes -= released.bytes();
}

void HandleStore::Forfeit(std::string_view handle) {
  const std::optional<Name> name = namer_.Parse(handle);
  if (!name) return;
  if (const std::lock_guard lock(mutex_); !TryToUseUp(*name)) return;
  Abandon(*name);
}

HandleStore::Totals HandleStore::totals() const {
  const std::lock_guard lock(mutex_);
  return totals_;
}

std::vector<std::pair<std::string, Tensor>> HandleStore::List(std::string_view after,
                                                              size_t count) const {
  const std::optional<Name> start = after.empty() ? Name{} : namer_.Parse(after);
  Require(start.has_value(), kBadRequest, "'{}' is not a handle of this session", after);
  std::vector<std::pair<std::string, Tensor>> handles;
  const std::lock_guard lock(mutex_);
  for (auto entry = tensors_.upper_bound(*start); entry != tensors_.end() && handles.size() < count;
       ++entry) {
    if (entry->second) handles.emplace_back(namer_.Format(entry->first), entry->second);
  }
  return handles;
}

uint64_t HandleStore::changes() const {
  const std::lock_guard lock(mutex_);
  return changes_;
}

std::vector<std::pair<Name, Tensor>> HandleStore::contents() const {
  std::vector<std::pair<Name, Tensor>> handles;
  const std::lock_guard lock(mutex_);
  handles.reserve(totals_.handles);
  for (const auto& [name, tensor] : tensors_) {
    const RemoteBuffer* remote = RemoteBuffer::Of(tensor);
    if (tensor && (remote == nullptr || !remote->lost())) handles.emplace_back(name, tensor);
  }
  return handles;
}

std::vector<UsedNames::Stretch> HandleStore::used_names() const {
  const std::lock_guard lock(mutex_);
  return used_.List();
}

void HandleStore::Restore(Name name, Tensor tensor) {
  const std::lock_guard lock(mutex_);
  Require(!tensors_.contains(name), kNameTaken, "there is a handle '{}' already",
          namer_.Format(name));
  charge_.Add(kBytesPerHandle);
  Make(tensors_[name], std::move(tensor));
}

void HandleStore::Resume(const std::vector<UsedNames::Stretch>& used_names) {
  const std::lock_guard lock(mutex_);
  used_.Resume(used_names);
}

void HandleStore::Make(Tensor& place, Tensor tensor) {
  ++changes_;
  ++totals_.handles;
  totals_.bytes += tensor.bytes();
  place = std::move(tensor);
}

bool HandleStore::TryToUseUp(Name name) {
  return name.client != 0 && !namer_.IsFromEarlierEpoch(name) && TryToRecord(name);
}

// A release frees memory, so it cannot fail for the lack of any.
bool HandleStore::TryToRecord(Name name) {
  try {
    return used_.Insert(name);
  } catch (const Error&) {
    return false;
  }
}

void HandleStore::Abandon(Name name) {
  const std::lock_guard lock(mutex_);
  if (tensors_.erase(name) > 0) charge_.Remove(kBytesPerHandle);
  recently_abandoned_.push_back(name);
  if (recently_abandoned_.size() > kAbandonedNamesRemembered) recently_abandoned_.pop_front();
}

}  // namespace graphd::runtime
