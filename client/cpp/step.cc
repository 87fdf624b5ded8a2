#include "client/cpp/step.h"

#include "client/cpp/handle_state.h"
#include "client/cpp/transfer.h"
#include "proto/wire/tensor_codec.h"

namespace graphd::client {
namespace {

// A feed's bytes are copied into its message and again into gRPC's buffer. Freeing both at once has
// malloc hand the pages back, and faulting them in again takes longer than the rest of a call. So
// each thread keeps one such string, which is empty and holds at most kMaxInlineBytes.
thread_local std::string spare_bytes;
constexpr int64_t kWorthRecycling = 64 << 10;

}  // namespace

Step::Step(SessionCore& session, const Request& request)
    : session_(session.shared_from_this()),
      limits_(Limits::Within(request.timeout, request.stop)),
      ticket_(session) {
  std::vector<Output> fed;
  for (const Feed& feed : request.feeds) fed.push_back(feed.tensor);
  session.SendNodes({&fed, &request.fetch, &request.keep, &request.targets}, limits_);
}

Results Step::Decode(const google::protobuf::RepeatedPtrField<v1::Result>& results,
                     const v1::Trace& trace) {
  Require(results.size() == std::ssize(spare_) + std::ssize(kept_), kInternal,
          "the reply does not have one result for each fetch");
  Results decoded;
  auto result = results.begin();
  for (const Handle& spare : spare_) {
    decoded.values.push_back(result->has_value() ? wire::Decode(result->value()) : Collect(spare));
    spare.Disown();
    ++result;
  }
  for (const Handle& kept : kept_) kept.state().Made((result++)->handle());
  decoded.handles = kept_;
  for (const v1::Trace::Event& event : trace.events()) {
    decoded.trace.push_back(
        {event.node(), event.op(), event.device(), std::chrono::nanoseconds(event.start_ns()),
         std::chrono::nanoseconds(event.duration_ns()), event.fused_with_next()});
  }
  decoded.trace_truncated = trace.truncated();
  return decoded;
}

Tensor Step::Collect(const Handle& oversized) {
  Tensor value = Download(*session_, oversized.name(), limits_);
  session_->caretaker().ReleaseNow(oversized.name());
  return value;
}

void Step::Recycle(google::protobuf::RepeatedPtrField<v1::Feed>& feeds) {
  for (v1::Feed& feed : feeds) {
    if (feed.value().data().size() <= std::max<size_t>(spare_bytes.capacity(), kWorthRecycling))
      continue;
    feed.mutable_value()->mutable_data()->swap(spare_bytes);
    spare_bytes.clear();
  }
}

void Step::EncodeFeed(const Feed& feed, v1::Feed& message) {
  message.set_tensor(feed.tensor.name());
  if (const auto* value = std::get_if<Tensor>(&feed.value)) {
    if (const int64_t bytes = MessageBytes(*value); inline_bytes_ + bytes <= kMaxInlineBytes) {
      inline_bytes_ += bytes;
      if (bytes >= kWorthRecycling) message.mutable_value()->mutable_data()->swap(spare_bytes);
      return wire::Encode(*value, *message.mutable_value());
    }
    uploaded_.push_back(fed_.emplace_back(Upload(*session_, *value, {}, limits_)).name());
  } else {
    fed_.push_back(std::get<Handle>(feed.value));
  }
  message.set_handle(fed_.back().name());
}

void Step::EncodeFetch(const Output& tensor, bool keep, v1::Fetch& message) {
  message.set_tensor(tensor.name());
  message.set_keep(keep);
  message.set_handle((keep ? kept_ : spare_).emplace_back(HandleState::New(*session_)).name());
}

void Step::BeforeCall(google::protobuf::RepeatedPtrField<std::string>& releases) {
  for (const Handle& handle : fed_) handle.state().AwaitMaker();
  // Released by the very call that feeds it, an upload can be overwritten with the result.
  for (std::string& handle : uploaded_) releases.Add(std::move(handle));
  for (std::string& handle : session_->caretaker().TakeReleases()) releases.Add(std::move(handle));
}

}  // namespace graphd::client
