#pragma once

#include <functional>
#include <string>

#include "runtime/session/master.h"

namespace graphd::server {

// The client's side of a call: until when it waits, whether it is still there, and who it is.
struct Caller {
  Cancellation::Clock::time_point deadline = Cancellation::kNoDeadline;
  std::function<bool()> gone;
  std::string_view tenant = "default";
  // By a credential, or by having come through a socket file that only its owner can open.
  bool authenticated = false;
};

// One call on a session, which stops if the caller goes or the session is closed.
class Call {
 public:
  Call(runtime::Master& master, const std::string& session_id, const Caller& caller)
      : use_(master.Find(session_id)),
        cancellation_(caller.deadline, [&] { return use_.closed() || caller.gone(); }) {}

  runtime::Session& session() const { return *use_; }
  Cancellation& cancellation() { return cancellation_; }

  // Has `act` fill `response`, unless a request with this id came before: then it gets that answer.
  template <class Response, class Action>
  void AtMostOnce(const std::string& request_id, Response& response, Action act) {
    if (request_id.empty()) return act();
    bool acted = false;
    const std::string answer = session().answers().Once(request_id, cancellation_, [&] {
      acted = true;
      act();
      return response.SerializeAsString();
    });
    if (!acted) response.ParseFromString(answer);
  }

 private:
  const runtime::Master::Use use_;
  Cancellation cancellation_;
};

}  // namespace graphd::server
