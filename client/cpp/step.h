#pragma once

#include <vector>

#include "client/cpp/session_core.h"
#include "graphd/runner.h"

namespace graphd::client {

// One Request on its way: into a message, and from the reply into Results. Whether it goes as a
// Run, on a stream or in a partial run, this is the same.
class Step {
 public:
  // Sends the nodes that the request needs.
  Step(SessionCore& session, const Request& request);

  // Fills a RunRequest or a PartialRunRequest::Step, uploading what is too large for it.
  template <class Message>
  void Encode(const Request& request, Message& message) {
    for (const Feed& feed : request.feeds) EncodeFeed(feed, *message.add_feeds());
    for (const Output& tensor : request.fetch) EncodeFetch(tensor, false, *message.add_fetches());
    for (const Output& tensor : request.keep) EncodeFetch(tensor, true, *message.add_fetches());
    for (const Output& target : request.targets) message.add_targets(target.node_name());
    message.set_trace(request.trace);
  }

  // Sends a RunRequest or a PartialRunRequest by itself, with the releases that are waiting.
  template <class Message, class Response>
  Response Call(Rpc<Message, Response> rpc, Message& message) {
    BeforeCall(*message.mutable_release());
    try {
      return session_->CallOnce(rpc, message, ticket_, limits_);
    } catch (const Error&) {
      for (const auto& handle : message.release()) session_->caretaker().QueueRelease(handle);
      throw;
    }
  }

  // Downloads what was too large for the reply.
  Results Decode(const google::protobuf::RepeatedPtrField<v1::Result>& results,
                 const v1::Trace& trace);

  // Keeps the memory of a large feed that has been sent, for this thread's next.
  static void Recycle(google::protobuf::RepeatedPtrField<v1::Feed>& feeds);

  Ticket TakeTicket() { return std::move(ticket_); }
  std::vector<Handle> TakeFed() { return std::move(fed_); }
  const std::vector<Handle>& kept() const { return kept_; }
  // Names for the fetches, should they not fit the reply.
  const std::vector<Handle>& spare() const { return spare_; }

 private:
  Tensor Collect(const Handle& oversized);
  void EncodeFeed(const Feed& feed, v1::Feed& message);
  void EncodeFetch(const Output& tensor, bool keep, v1::Fetch& message);
  void BeforeCall(google::protobuf::RepeatedPtrField<std::string>& releases);

  const std::shared_ptr<SessionCore> session_;
  const Limits limits_;
  Ticket ticket_;  // Taken first, so that it has the epoch of the step's nodes and names.
  int64_t inline_bytes_ = 0;
  std::vector<Handle> fed_;
  std::vector<std::string> uploaded_;
  std::vector<Handle> spare_;
  std::vector<Handle> kept_;
};

}  // namespace graphd::client
