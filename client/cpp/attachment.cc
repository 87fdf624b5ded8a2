#include "client/cpp/attachment.h"

#include <absl/strings/str_cat.h>

namespace graphd::client {

Ticket::Ticket(Attachment& attachment) {
  const std::lock_guard lock(attachment.mutex_);
  const uint64_t number = ++attachment.tickets_;
  id = absl::StrCat(attachment.prefix_, "-", number);
  epoch = attachment.epoch_;
  attachment.tickets_out_.insert(attachment.tickets_out_.end(), number);
  attachment_ = {&attachment, Return{number}};
  answered_below_ = *attachment.tickets_out_.begin();
}

void Ticket::Return::operator()(Attachment* attachment) const {
  const std::lock_guard lock(attachment->mutex_);
  attachment->tickets_out_.erase(number);
}

Attachment::Attachment(const std::string& target, const SessionOptions& options,
                       const v1::CreateSessionRequest& request)
    : connection_(target, options.credentials, options.retry_for),
      info_(connection_.Call(&Stub::CreateSession, request)),
      caretaker_(connection_, id(), std::chrono::milliseconds(info_.lease_ms())),
      epoch_(info_.epoch()),
      prefix_(info_.prefix()) {}

std::string Attachment::prefix() {
  const std::lock_guard lock(mutex_);
  return prefix_;
}

Error Attachment::Report(const Error& error, int64_t epoch) {
  if (error.Is(kRolledBack) && epoch == epoch_) AttachAgain();
  if (epoch == info_.epoch() || !(error.Is(kUnknownNode) || error.Is(kUninitialized))) return error;
  return {{error.reason(), error.code()},
          absl::StrCat(error.what(),
                       "; it may have been lost in a restart of the daemon, with "
                       "all that came after the last checkpoint"),
          error.node()};
}

v1::DescribeSessionResponse Attachment::Describe(v1::DescribeSessionRequest request,
                                                 const Limits& limits) {
  const int64_t expected = epoch_;
  const auto check = [&](int64_t epoch) {
    Require(epoch == expected, kRolledBack,
            "the daemon crashed, and the session is back at its last checkpoint");
  };
  request.set_session_id(id());
  return InEpoch(expected, [&] {
    v1::DescribeSessionResponse response;
    try {
      response = connection_.Call(&Stub::DescribeSession, request, limits);
    } catch (const Error& error) {
      if (error.Is(kUnknownNode)) {
        check(
            connection_.Call(&Stub::KeepAlive, NewRequest<v1::KeepAliveRequest>(), limits).epoch());
      }
      throw;
    }
    check(response.epoch());
    return response;
  });
}

void Attachment::AttachAgain() {
  try {
    const v1::CreateSessionResponse fresh = connection_.Call(
        &Stub::CreateSession, NewRequest<v1::CreateSessionRequest>(), Limits::OfChore());
    const std::lock_guard lock(mutex_);
    if (fresh.epoch() <= epoch_) return;
    prefix_ = fresh.prefix();
    epoch_ = fresh.epoch();
  } catch (const Error&) {
    // The next call then fails in the same way, and tries again.
  }
}

}  // namespace graphd::client
