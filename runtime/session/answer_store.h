#pragma once

#include <absl/functional/function_ref.h>

#include <condition_variable>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "runtime/core/cancellation.h"
#include "runtime/session/names.h"

namespace graphd::runtime {

// Makes requests that carry an id take effect at most once. Safe across threads.
class AnswerStore {
 public:
  using Answer = std::variant<std::string, Error>;

  struct Contents {
    std::vector<UsedNames::Stretch> used;
    std::vector<std::pair<Name, Answer>> answers;  // The oldest first.
  };

  // It keeps at most `max_bytes`, and only what `account` has room for.
  AnswerStore(const Namer& namer, const Account& account, int64_t max_bytes)
      : namer_(namer), max_bytes_(max_bytes), used_(account), charge_(account) {}

  // The first call with an id runs `act`, and returns nothing. A repeat waits for that, and returns
  // or throws what `act` did; it fails with kAnswerDropped if that is no longer kept. The same
  // client's answers below `answered_below` are dropped.
  std::optional<std::string> Once(std::string_view id, uint64_t answered_below,
                                  Cancellation& cancellation, absl::FunctionRef<std::string()> act);
  // Whether a repeat is waiting for the request.
  bool IsAwaited(std::string_view id);
  // Stops the request if it runs, and fails it if it is still to come.
  void Cancel(std::string_view id);

  Contents contents();
  void Resume(Contents contents);

 private:
  struct Running {
    Cancellation* cancellation;
    int repeats = 0;
  };
  using Answers = std::list<std::pair<Name, Answer>>;

  // These need the lock.
  std::string AwaitAnswer(Name name, std::unique_lock<std::mutex>& lock,
                          Cancellation& cancellation);
  void Store(Name name, Answer answer);
  void Drop(Answers::iterator answer);

  const Namer& namer_;
  const int64_t max_bytes_;
  std::mutex mutex_;
  std::condition_variable answered_;
  UsedNames used_;
  std::map<Name, Running> running_;
  Answers oldest_first_;
  std::map<Name, Answers::iterator> answers_;
  Charge charge_;
};

}  // namespace graphd::runtime
