#pragma once

#include <absl/functional/function_ref.h>

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "runtime/core/cancellation.h"
#include "runtime/core/error.h"
#include "runtime/session/names.h"

namespace graphd::runtime {

// Makes requests that carry an id take effect at most once. Safe across threads.
class AnswerStore {
 public:
  explicit AnswerStore(const Namer& namer) : namer_(namer) {}

  // The first call with an id runs `act`. A repeat waits for that, and returns or throws the same;
  // it fails with kAnswerDropped once newer answers have pushed that one out.
  std::string Once(std::string_view id, Cancellation& cancellation,
                   absl::FunctionRef<std::string()> act);

 private:
  using Answer = std::variant<std::string, Error>;

  // Nothing, if this call is the first.
  std::optional<Answer> AwaitEarlier(Name name, Cancellation& cancellation);
  void Store(Name name, const Answer& answer);

  const Namer& namer_;
  std::mutex mutex_;
  std::condition_variable answered_;
  UsedNames used_;
  std::map<Name, std::optional<Answer>> answers_;  // Empty while the request runs.
  std::deque<Name> oldest_first_;
  size_t bytes_ = 0;
};

}  // namespace graphd::runtime
