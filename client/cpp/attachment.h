#pragma once

#include <absl/container/btree_set.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <string>

#include "client/cpp/caretaker.h"
#include "client/cpp/connection.h"
#include "graphd/session.h"

namespace graphd::client {

inline constexpr Reason kRolledBack{"ROLLED_BACK", Code::kFailedPrecondition};

class Attachment;

// Lets a request be repeated and yet take effect once. The daemon keeps the answer while it lives.
class Ticket {
 public:
  Ticket() = default;
  explicit Ticket(Attachment& attachment);

  template <class Request>
  void Stamp(Request& request) const {
    request.set_request_id(id);
    request.set_epoch(epoch);
    request.mutable_retry()->set_linger_ms(kLingerMs);
    request.mutable_retry()->set_answered_below(answered_below_);
  }

  std::string id;
  int64_t epoch = 0;

 private:
  // Long enough to reconnect, and no longer: a killed client's endless loop also runs on for this.
  static constexpr int64_t kLingerMs = 5000;

  struct Return {
    void operator()(Attachment* attachment) const;
    uint64_t number;
  };

  std::unique_ptr<Attachment, Return> attachment_;
  uint64_t answered_below_ = 0;
};

// A client's place in a session, which outlasts dropped connections and the daemon's restarts.
//
// After a crash, requests go on giving the old epoch, and so failing, until that failure is on its
// way to the user. Only then does the client attach again. Safe across threads.
class Attachment {
 public:
  Attachment(const std::string& target, const SessionOptions& options,
             const v1::CreateSessionRequest& request);

  Connection& connection() { return connection_; }
  Caretaker& caretaker() { return caretaker_; }
  // As of the first epoch.
  const v1::CreateSessionResponse& info() const { return info_; }
  const std::string& id() const { return info_.session_id(); }
  int64_t epoch() const { return epoch_; }
  std::string prefix();

  template <class Request>
  Request NewRequest() const {
    Request request;
    request.set_session_id(id());
    return request;
  }

  // What to throw to the user for the daemon's failure of a request that gave `epoch`.
  Error Report(const Error& error, int64_t epoch);

  // Runs calls that give `epoch`, and reports their failure.
  template <class Calls>
  auto InEpoch(int64_t epoch, Calls calls) {
    try {
      return calls();
    } catch (const NoAnswer&) {
      throw;
    } catch (const Error& error) {
      throw Report(error, epoch);
    }
  }

  // Runs calls that bear the ticket. If they get no answer, the work is stopped.
  template <class Calls>
  auto Once(const Ticket& ticket, Calls calls) {
    try {
      return InEpoch(ticket.epoch, calls);
    } catch (const NoAnswer&) {
      caretaker_.QueueCancellation(ticket.id);
      throw;
    }
  }

  template <class Request, class Response>
  Response CallOnce(Rpc<Request, Response> rpc, Request& request, const Ticket& ticket,
                    const Limits& limits = {}) {
    ticket.Stamp(request);
    return Once(ticket, [&] { return connection_.Call(rpc, request, limits); });
  }

  // Fills in the id. Like the calls that give an epoch, it fails after a crash.
  v1::DescribeSessionResponse Describe(v1::DescribeSessionRequest request,
                                       const Limits& limits = {});

 private:
  friend Ticket;

  void AttachAgain();

  Connection connection_;
  const v1::CreateSessionResponse info_;
  Caretaker caretaker_;

  std::mutex mutex_;
  std::atomic<int64_t> epoch_;
  std::string prefix_;
  uint64_t tickets_ = 0;
  absl::btree_set<uint64_t> tickets_out_;
};

}  // namespace graphd::client
