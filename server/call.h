#pragma once

#include <absl/functional/function_ref.h>

#include <functional>
#include <string>

#include "runtime/session/master.h"
#include "server/supervisor.h"

namespace graphd::server {

inline constexpr Reason kNotAllowed{"NOT_ALLOWED", Code::kPermissionDenied};

// The client's side of a call: until when it waits, whether it is still there, and who it is.
struct Caller {
  Cancellation::Clock::time_point deadline = Cancellation::kNoDeadline;
  std::function<bool()> gone;
  std::string_view tenant = "default";
  // By a credential, or by having come through a socket file that only its owner can open.
  bool authenticated = false;
  Supervisor* supervisor = nullptr;

  // What work for this caller polls: it says whether `abandoned` holds. Long work also waits here
  // for its turn, though not past the deadline or `until`.
  bool ShouldStop(absl::FunctionRef<bool()> abandoned,
                  Cancellation::Clock::time_point until = Cancellation::kNoDeadline) const;
};

// Fails unless the master is in the epoch that a request requires, if it does.
void RequireEpoch(const runtime::Master& master, int64_t required);

// One call on a session, which stops if the caller goes or the session is closed.
class Call {
 public:
  Call(runtime::Master& master, const std::string& session_id, const Caller& caller,
       int64_t required_epoch = 0);

  const runtime::Master::Use& use() const { return use_; }
  runtime::Session& session() const { return *use_; }
  Cancellation& cancellation() { return cancellation_; }

  // Has `act` fill `response`, unless a request with this id came before: then it gets that answer.
  template <class Request, class Response, class Action>
  void AtMostOnce(const Request& request, Response& response, Action act) {
    response.set_epoch(epoch_);
    if (request.request_id().empty()) return act();
    const auto first_answer = session().answers().Once(
        request.request_id(), request.retry().answered_below(), cancellation_, [&] {
          Linger(request.request_id(), request.retry().linger_ms());
          act();
          return response.SerializeAsString();
        });
    if (first_answer) response.ParseFromString(*first_answer);
  }

 private:
  using Clock = Cancellation::Clock;

  void Linger(const std::string& request_id, int64_t milliseconds);
  bool IsAbandoned();

  const runtime::Master::Use use_;
  const Caller& caller_;
  const int64_t epoch_;
  Cancellation cancellation_;
  std::string_view request_id_;
  std::chrono::milliseconds linger_{0};
  std::optional<Clock::time_point> unwanted_since_;
};

}  // namespace graphd::server
