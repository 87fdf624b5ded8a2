#include "client/cpp/call_stream.h"

#include <utility>

#include "proto/wire/failure.h"

namespace graphd::client {
namespace {

constexpr size_t kCallsPerMessage = 32;
constexpr size_t kBytesPerMessage = 256 << 10;
constexpr size_t kMaxUnanswered = 4096;
constexpr std::chrono::milliseconds kLongestLinger{1};

}  // namespace

CallStream::CallStream(std::shared_ptr<SessionCore> session)
    : session_(std::move(session)),
      rpc_(std::in_place, session_->connection()),
      patience_(session_->connection()),
      window_(kMaxUnanswered),
      tender_([this](const std::stop_token& stop) { Tend(stop); }) {}

CallStream::~CallStream() {
  tender_ = {};
  for (std::string& handle : TakeReleases()) session_->caretaker().QueueRelease(std::move(handle));
}

void CallStream::Send(std::shared_ptr<StreamedCall> call) {
  const std::lock_guard lock(mutex_);
  for (auto& handle : TakeReleases()) call->message->mutable_run()->add_release(std::move(handle));
  unsent_bytes_ += call->bytes = call->message->ByteSizeLong();
  unanswered_.push_back(std::move(call));
  if (unanswered_.size() == 1) {
    PumpUntil([&] { return sent_ == unanswered_.size(); });
  } else if (unanswered_.size() - sent_ >= kCallsPerMessage || unsent_bytes_ >= kBytesPerMessage) {
    PumpUntil([&] { return sent_ == unanswered_.size(); });
    while (Pump(false)) {
    }
  }
  const std::lock_guard chores(chores_mutex_);
  if (!std::exchange(active_, true)) has_chores_.notify_one();
}

void CallStream::QueueRelease(std::string handle) {
  const std::lock_guard chores(chores_mutex_);
  releases_.push_back(std::move(handle));
  if (!std::exchange(active_, true)) has_chores_.notify_one();
}

void CallStream::Await(const StreamedCall& call) {
  if (call.done) return;
  const std::lock_guard lock(mutex_);
  PumpUntil([&] { return call.done.load(); });
}

std::shared_ptr<StreamedCall::Failure> CallStream::AwaitAll() {
  const std::lock_guard lock(mutex_);
  PumpUntil([&] { return unanswered_.empty(); });
  for (const auto& failure : std::exchange(failures_, {})) {
    if (!failure->reported) return failure;
  }
  return nullptr;
}

void CallStream::WriteSome() {
  const size_t end = std::min(unanswered_.size(), window_);
  if (sent_ >= end) return;
  if (!rpc_) rpc_.emplace(session_->connection());
  if (!rpc_->can_write()) return;
  auto& calls = *outgoing_.mutable_calls();
  size_t bytes = 0;
  for (; sent_ < end && bytes < kBytesPerMessage; ++sent_) {
    calls.UnsafeArenaAddAllocated(unanswered_[sent_]->message.get());
    bytes += unanswered_[sent_]->bytes;
  }
  unsent_bytes_ -= bytes;
  rpc_->Write(outgoing_);
  calls.UnsafeArenaExtractSubrange(0, calls.size(), nullptr);
}

// Replies are read while a write is under way, or the daemon might wait for us as we do for it.
void CallStream::PumpUntil(absl::FunctionRef<bool()> done) {
  for (WriteSome(); !done(); WriteSome()) Pump(true);
}

bool CallStream::Pump(bool wait) {
  const StreamRpc::Event event = rpc_ ? rpc_->Next(wait) : StreamRpc::Event::kNone;
  try {
    if (event == StreamRpc::Event::kReplies) OnReplies();
    if (event == StreamRpc::Event::kEnded) rpc_->ThrowEnding();
  } catch (const NoAnswer& failure) {
    OnBreak(failure);
  } catch (const Error& refusal) {
    FailAll(refusal);
  }
  return event != StreamRpc::Event::kNone;
}

void CallStream::OnReplies() {
  for (v1::StreamResponse::Reply& reply : *rpc_->replies().mutable_replies()) {
    if (sent_ == 0) break;
    std::optional<Error> error;
    if (reply.has_failure()) {
      error = wire::Decode(reply.failure());
      if (error->Is(kStopping)) throw NoAnswer(*error);
    } else {
      unanswered_.front()->response.Swap(reply.mutable_run());
    }
    --sent_;
    window_ = std::min(window_ + 1, kMaxUnanswered);
    Complete(error);
    patience_ = Patience(session_->connection());
  }
}

void CallStream::OnBreak(const NoAnswer& failure) {
  rpc_.reset();
  for (; sent_ > 0; --sent_) unsent_bytes_ += unanswered_[sent_ - 1]->bytes;
  if (unanswered_.empty()) return;
  window_ = 1;
  try {
    patience_.AwaitDaemon(failure, {});
  } catch (const NoAnswer& last) {
    FailAll(last);
  }
}

void CallStream::FailAll(const Error& error) {
  rpc_.reset();
  sent_ = unsent_bytes_ = 0;
  patience_ = Patience(session_->connection());
  for (auto call = unanswered_.rbegin(); call != unanswered_.rend(); ++call) {
    session_->caretaker().QueueCancellation((*call)->ticket.id);
  }
  while (!unanswered_.empty()) Complete(error);
}

void CallStream::Complete(const std::optional<Error>& error) {
  const std::shared_ptr<StreamedCall> call = std::move(unanswered_.front());
  unanswered_.pop_front();
  if (error) {
    const int64_t epoch = call->ticket.epoch;
    if (error->Is(kRolledBack)) {
      if (last_rollback_ && last_rollback_->epoch == epoch) call->failure = last_rollback_;
    } else {
      for (const auto& maker : call->makers_of_feeds) {
        if (!call->failure) call->failure = maker->failure;
      }
    }
    if (!call->failure) {
      call->failure.reset(new StreamedCall::Failure{*error, epoch});
      while (!failures_.empty() && failures_.back()->reported) failures_.pop_back();
      failures_.push_back(call->failure);
    }
    if (error->Is(kRolledBack)) last_rollback_ = call->failure;
    for (const std::string& handle : call->message->run().release()) QueueRelease(handle);
  }
  call->message.reset();
  call->ticket = {};
  call->held.clear();
  call->makers_of_feeds.clear();
  call->done = true;
}

std::vector<std::string> CallStream::TakeReleases() {
  const std::lock_guard chores(chores_mutex_);
  return std::exchange(releases_, {});
}

// Does what the stream's user would, had it come back: sends, reads, and passes on the releases.
void CallStream::Tend(const std::stop_token& stop) {
  while (true) {
    {
      std::unique_lock chores(chores_mutex_);
      has_chores_.wait(chores, stop, [&] { return active_; });
      has_chores_.wait_for(chores, stop, kLongestLinger, [] { return false; });
    }
    if (stop.stop_requested()) return;
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) continue;
    while (Pump(false)) {
    }
    WriteSome();
    if (!unanswered_.empty()) continue;
    const std::lock_guard chores(chores_mutex_);
    for (auto& handle : std::exchange(releases_, {})) {
      session_->caretaker().QueueRelease(std::move(handle));
    }
    active_ = false;
  }
}

}  // namespace graphd::client
