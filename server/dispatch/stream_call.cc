#include "server/dispatch/stream_call.h"

#include <grpcpp/impl/codegen/proto_utils.h>

#include <condition_variable>
#include <mutex>

#include "server/admission/open_call.h"
#include "server/dispatch/dispatched_call.h"

namespace graphd::server {
namespace {

class StreamCall final : DispatchedCall {
 public:
  explicit StreamCall(const StreamMethod& method)
      : DispatchedCall(method.dispatcher), method_(method) {
    method_.wait(&context_, &stream_, &on_open_);
  }

 private:
  void OnOpen(bool ok) {
    if (!ok) return delete this;
    AwaitCalls(method_);
    Continue(call_.Admit());
  }

  void OnRead(bool ok) {
    if (!ok) return Finish(done() ? grpc::Status::CANCELLED : grpc::Status::OK);
    const auto send = [&](bool wait) {
      if (wait) AwaitRoom();
      if (!IsWriting()) Write();
    };
    const auto act = [&](const Caller& caller) {
      call_.HoldRequest(request_.ByteSizeLong());
      method_.act(caller, request_, response_, send);
      AwaitRoom();
    };
    grpc::Status status;
    method_.dispatcher.Work([&] { status = call_.Serve([this] { return done(); }, act); },
                            [&] { Continue(status); });
  }

  void Continue(const grpc::Status& status) {
    if (!status.ok()) return Finish(status);
    Write();
    request_.Clear();
    call_.DropRequest();
    stream_.Read(&request_, &on_read_);
  }

  // A write that fails needs no handling, since the call is then cancelled.
  void Write() {
    if (response_.replies().empty()) return;
    writing_ = true;
    call_.OnSending();
    stream_.Write(response_, &on_written_);
    response_.Clear();
  }

  bool IsWriting() {
    const std::lock_guard lock(mutex_);
    return writing_;
  }

  // Until the replies that have gathered can be written.
  void AwaitRoom() {
    if (response_.replies().empty() || !IsWriting()) return;
    method_.dispatcher.EnsurePolling();
    call_.AwaitClient([&] {
      std::unique_lock lock(mutex_);
      written_.wait(lock, [&] { return !writing_; });
      return true;
    });
  }

  void OnWritten() {
    call_.OnSent();
    std::unique_lock lock(mutex_);
    writing_ = false;
    written_.notify_one();
    const std::optional<grpc::Status> status = last_status_;
    lock.unlock();
    if (status) Finish(*status);
  }

  // Now, or after the write that is under way.
  void Finish(const grpc::Status& status) {
    if (const std::lock_guard lock(mutex_); writing_) {
      last_status_ = status;
      return;
    }
    stream_.Finish(call_.Conclude(status), &on_finished_);
  }

  const StreamMethod& method_;
  OpenCall call_{method_.admission, {"Stream"}, context_};
  StreamMethod::Stream stream_{&context_};
  v1::StreamRequest request_;
  v1::StreamResponse response_;
  std::mutex mutex_;
  std::condition_variable written_;
  bool writing_ = false;
  std::optional<grpc::Status> last_status_;
  Dispatcher::Event on_open_ = [this](bool ok) { OnOpen(ok); };
  Dispatcher::Event on_read_ = [this](bool ok) { OnRead(ok); };
  Dispatcher::Event on_written_ = [this](bool) { OnWritten(); };
};

}  // namespace

void AwaitCalls(const StreamMethod& method) { new StreamCall(method); }

}  // namespace graphd::server
