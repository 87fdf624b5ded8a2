#include "runtime/session/answer_store.h"

#include <absl/cleanup/cleanup.h>

#include "runtime/session/waiting.h"

namespace graphd::runtime {
namespace {

constexpr size_t kMaxAnswers = 16'384;
constexpr int64_t kBytesPerEntry = 256;

int64_t BytesOf(const AnswerStore::Answer& answer) {
  const auto* reply = std::get_if<std::string>(&answer);
  return kBytesPerEntry +
         std::ssize(reply != nullptr ? std::string_view(*reply) : std::get<Error>(answer).what());
}

}  // namespace

std::optional<std::string> AnswerStore::Once(std::string_view id, uint64_t answered_below,
                                             Cancellation& cancellation,
                                             absl::FunctionRef<std::string()> act) {
  const Name name = namer_.ParseChosen(id, "request");
  std::unique_lock lock(mutex_);
  const Name first_needed{name.client, std::min(answered_below, name.counter)};
  for (auto old = answers_.lower_bound({name.client, 0});
       old != answers_.end() && old->first < first_needed;) {
    Drop((old++)->second);
  }
  if (!used_.Insert(name)) return AwaitAnswer(name, lock, cancellation);
  running_.emplace(name, Running{&cancellation});
  lock.unlock();

  const auto finish = [&](Answer answer) {
    const std::lock_guard relock(mutex_);
    running_.erase(name);
    answered_.notify_all();
    Store(name, std::move(answer));
  };
  try {
    finish(act());
  } catch (const std::exception&) {
    finish(Error::Current());
    throw;
  }
  return std::nullopt;
}

bool AnswerStore::IsAwaited(std::string_view id) {
  const Name name = namer_.ParseChosen(id, "request");
  const std::lock_guard lock(mutex_);
  const auto found = running_.find(name);
  return found != running_.end() && found->second.repeats > 0;
}

void AnswerStore::Cancel(std::string_view id) {
  const std::optional<Name> name = namer_.Parse(id);
  if (!name) return;
  const std::lock_guard lock(mutex_);
  if (const auto found = running_.find(*name); found != running_.end()) {
    found->second.cancellation->Cancel();
  } else if (used_.Insert(*name)) {
    Store(*name, Error(kCancelled, "the call was cancelled"));
  }
}

AnswerStore::Contents AnswerStore::contents() {
  const std::lock_guard lock(mutex_);
  return {used_.List(), {oldest_first_.begin(), oldest_first_.end()}};
}

void AnswerStore::Resume(Contents contents) {
  const std::lock_guard lock(mutex_);
  used_.Resume(contents.used);
  for (auto& [name, answer] : contents.answers) {
    if (!answers_.contains(name)) Store(name, std::move(answer));
  }
}

std::string AnswerStore::AwaitAnswer(Name name, std::unique_lock<std::mutex>& lock,
                                     Cancellation& cancellation) {
  if (const auto first = running_.find(name); first != running_.end()) {
    ++first->second.repeats;
    const absl::Cleanup leave = [&] {
      if (!lock) lock.lock();
      if (const auto still = running_.find(name); still != running_.end()) --still->second.repeats;
    };
    while (running_.contains(name)) WaitBriefly(answered_, lock, cancellation);
  }
  const auto entry = answers_.find(name);
  Require(entry != answers_.end(), kAnswerDropped,
          "request '{}' came before, and its answer is no longer kept", namer_.Format(name));
  if (const auto* error = std::get_if<Error>(&entry->second->second)) throw *error;
  return std::get<std::string>(entry->second->second);
}

// The request has taken effect, so the lack of room for its answer must not fail it.
void AnswerStore::Store(Name name, Answer answer) {
  const int64_t bytes = BytesOf(answer);
  if (bytes > max_bytes_) return;
  while (answers_.size() >= kMaxAnswers || charge_.bytes() + bytes > max_bytes_) {
    Drop(oldest_first_.begin());
  }
  try {
    charge_.Add(bytes);
  } catch (const Error&) {
    return;
  }
  answers_.emplace(name, oldest_first_.emplace(oldest_first_.end(), name, std::move(answer)));
}

void AnswerStore::Drop(Answers::iterator answer) {
  charge_.Remove(BytesOf(answer->second));
  answers_.erase(answer->first);
  oldest_first_.erase(answer);
}

}  // namespace graphd::runtime
