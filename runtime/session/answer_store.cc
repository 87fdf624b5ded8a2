#include "runtime/session/answer_store.h"

#include <chrono>

namespace graphd::runtime {
namespace {

constexpr size_t kMaxAnswers = 1024;
constexpr size_t kMaxBytes = 16 << 20;

size_t BytesOf(const std::variant<std::string, Error>& answer) {
  const auto* reply = std::get_if<std::string>(&answer);
  return reply != nullptr ? reply->size() : std::string_view(std::get<Error>(answer).what()).size();
}

}  // namespace

std::string AnswerStore::Once(std::string_view id, Cancellation& cancellation,
                              absl::FunctionRef<std::string()> act) {
  const Name name = namer_.ParseChosen(id, "request");
  std::optional<Answer> answer = AwaitEarlier(name, cancellation);
  if (!answer) {
    try {
      answer = act();
    } catch (const std::exception&) {
      answer = Error::Current();
    }
    Store(name, *answer);
  }
  if (const auto* error = std::get_if<Error>(&*answer)) throw *error;
  return std::get<std::string>(*std::move(answer));
}

std::optional<AnswerStore::Answer> AnswerStore::AwaitEarlier(Name name,
                                                             Cancellation& cancellation) {
  std::unique_lock lock(mutex_);
  if (used_.Insert(name)) {
    answers_.try_emplace(name);
    return std::nullopt;
  }
  while (true) {
    const auto entry = answers_.find(name);
    Require(entry != answers_.end(), kAnswerDropped,
            "request '{}' came before, and its answer is no longer kept", namer_.Format(name));
    if (entry->second) return entry->second;
    answered_.wait_for(lock, Cancellation::kPollInterval);
    lock.unlock();
    cancellation.Check();
    lock.lock();
  }
}

void AnswerStore::Store(Name name, const Answer& answer) {
  const std::lock_guard lock(mutex_);
  answered_.notify_all();
  if (BytesOf(answer) > kMaxBytes) {
    answers_.erase(name);
    return;
  }
  answers_[name] = answer;
  oldest_first_.push_back(name);
  bytes_ += BytesOf(answer);
  while (oldest_first_.size() > kMaxAnswers || bytes_ > kMaxBytes) {
    bytes_ -= BytesOf(*answers_.extract(oldest_first_.front()).mapped());
    oldest_first_.pop_front();
  }
}

}  // namespace graphd::runtime
