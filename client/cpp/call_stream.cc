#include "client/cpp/call_stream.h"

#include <utility>

#include "proto/wire/failure.h"

namespace graphd::client {
namespace {

constexpr int kCallsPerMessage = 32;
constexpr size_t kBytesPerMessage = 256 << 10;
constexpr size_t kMaxUnanswered = 4096;
constexpr std::chrono::milliseconds kLongestLinger{1};

void* AsTag(intptr_t tag) { return reinterpret_cast<void*>(tag); }

}  // namespace

void StreamedCall::Await() {
  // A stream answers all of its calls before it goes.
  if (const auto open = stream.lock()) open->Await(*this);
  if (!failure) return;
  failure->reported = true;
  throw failure->error;
}

const v1::Handle& StreamedCall::DescriptionOf(const std::string& handle) const {
  for (const v1::Result& result : response.results()) {
    if (result.handle().name() == handle) return result.handle();
  }
  Fail(kInternal, "the reply lacks handle '{}'", handle);
}

CallStream::CallStream(std::shared_ptr<SessionCore> session) : session_(std::move(session)) {
  writing_ = true;
  stream_ = session_->connection().stub().AsyncStream(&context_, &queue_, AsTag(kWrite));
  while (writing_) Pump(true);
  stream_->Read(&incoming_, AsTag(kRead));
  tender_ = std::jthread([this](const std::stop_token& stop) { Tend(stop); });
}

CallStream::~CallStream() {
  tender_ = {};
  context_.TryCancel();
  while (!ended_ || writing_) Pump(true);
  for (std::string& handle : TakeReleases()) session_->caretaker().QueueRelease(std::move(handle));
}

void CallStream::Send(v1::StreamRequest::Call& message, std::shared_ptr<StreamedCall> call) {
  const std::lock_guard lock(mutex_);
  if (ended_) throw *ended_;
  for (auto& handle : TakeReleases()) message.mutable_run()->add_release(std::move(handle));
  unsent_bytes_ += message.ByteSizeLong();
  unsent_.add_calls()->Swap(&message);
  unanswered_.push_back(std::move(call));
  if (unanswered_.size() == 1) {
    Flush();
  } else if (unsent_.calls_size() >= kCallsPerMessage || unsent_bytes_ >= kBytesPerMessage) {
    Flush();
    while (Pump(unanswered_.size() > kMaxUnanswered)) {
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

void CallStream::Flush() {
  if (unsent_.calls().empty()) return;
  // Replies are read meanwhile, or the daemon might be waiting for us as we are for it.
  while (writing_) Pump(true);
  if (!ended_) {
    writing_ = true;
    stream_->Write(unsent_, AsTag(kWrite));
    session_->connection().bytes_sent += static_cast<int64_t>(unsent_bytes_);
  }
  unsent_.Clear();
  unsent_bytes_ = 0;
}

void CallStream::PumpUntil(absl::FunctionRef<bool()> done) {
  Flush();
  while (!done()) Pump(true);
}

bool CallStream::Pump(bool wait) {
  void* tag = nullptr;
  bool ok = false;
  const gpr_timespec deadline =
      wait ? gpr_inf_future(GPR_CLOCK_MONOTONIC) : gpr_inf_past(GPR_CLOCK_MONOTONIC);
  if (queue_.AsyncNext(&tag, &ok, deadline) != grpc::CompletionQueue::GOT_EVENT) return false;
  // A write that fails needs no handling, since the read then fails too.
  if (tag == AsTag(kWrite)) writing_ = false;
  if (tag == AsTag(kRead)) OnRead(ok);
  if (tag == AsTag(kFinish)) OnFinish();
  return true;
}

void CallStream::OnRead(bool ok) {
  if (!ok) return stream_->Finish(&status_, AsTag(kFinish));
  session_->connection().bytes_received += static_cast<int64_t>(incoming_.ByteSizeLong());
  for (v1::StreamResponse::Reply& reply : *incoming_.mutable_replies()) {
    if (unanswered_.empty()) break;
    if (reply.has_failure()) {
      Complete(wire::Decode(reply.failure()));
    } else {
      unanswered_.front()->response.Swap(reply.mutable_run());
      Complete(std::nullopt);
    }
  }
  stream_->Read(&incoming_, AsTag(kRead));
}

void CallStream::OnFinish() {
  ended_ = status_.ok() ? Error(kUnreachable, "the daemon ended the stream")
                        : session_->connection().ErrorOf(status_, context_);
  while (!unanswered_.empty()) Complete(ended_);
}

void CallStream::Complete(std::optional<Error> error) {
  const std::shared_ptr<StreamedCall> call = std::move(unanswered_.front());
  unanswered_.pop_front();
  for (const auto& maker : std::exchange(call->makers_of_feeds, {})) {
    if (error && !call->failure) call->failure = maker->failure;
  }
  if (error && !call->failure) {
    call->failure.reset(new StreamedCall::Failure{*std::move(error)});
    while (!failures_.empty() && failures_.back()->reported) failures_.pop_back();
    failures_.push_back(call->failure);
  }
  call->held.clear();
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
    if (!writing_) Flush();
    if (!unanswered_.empty()) continue;
    const std::lock_guard chores(chores_mutex_);
    for (auto& handle : std::exchange(releases_, {})) {
      session_->caretaker().QueueRelease(std::move(handle));
    }
    active_ = false;
  }
}

}  // namespace graphd::client
