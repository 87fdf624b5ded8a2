#pragma once

#include <google/protobuf/arena.h>
#include <grpcpp/support/async_stream.h>
#include <grpcpp/support/async_unary_call.h>

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>

#include "server/dispatcher.h"
#include "server/serve.h"

// The life of a call on gRPC's asynchronous interface. Each call waits for its request, puts a
// successor in its place, is served, and deletes itself when gRPC is done with it.
namespace graphd::server {

// One RPC of a service: how to wait for a call of it, and what to do with one.
template <class Wait, class Action>
struct Method {
  Dispatcher& dispatcher;
  std::function<Wait> wait;
  std::function<Action> act;
};

class DispatchedCall {
 protected:
  explicit DispatchedCall(Dispatcher& dispatcher) : ticket_(dispatcher) {
    context_.AsyncNotifyWhenDone(&on_done_);
  }
  virtual ~DispatchedCall() = default;

  grpc::Status Serve(absl::FunctionRef<void(const Caller&)> serve) {
    return server::Serve(
        context_, [this] { return done_.load(); }, serve);
  }

  const Dispatcher::Ticket ticket_;
  grpc::ServerContext context_;
  Dispatcher::Event on_finished_ = [this](bool) { Release(); };

 private:
  void Release() {
    if (--events_to_come_ == 0) delete this;
  }

  // Before the call has finished, this means that it was cancelled.
  Dispatcher::Event on_done_ = [this](bool) {
    done_ = true;
    Release();
  };
  std::atomic<bool> done_ = false;
  std::atomic<int> events_to_come_ = 2;
};

template <class Request, class Response>
class UnaryCall : DispatchedCall {
 public:
  using Responder = grpc::ServerAsyncResponseWriter<Response>;
  using Rpc = Method<void(grpc::ServerContext*, Request*, Responder*, void* tag),
                     void(const Caller&, const Request&, Response&)>;

  static void Await(const Rpc& rpc) { new UnaryCall(rpc); }

 private:
  explicit UnaryCall(const Rpc& rpc) : DispatchedCall(rpc.dispatcher), rpc_(rpc) {
    rpc_.wait(&context_, request_, &responder_, &on_request_);
  }

  void OnRequest(bool ok) {
    if (!ok) return delete this;
    Await(rpc_);
    auto& response = *google::protobuf::Arena::CreateMessage<Response>(&arena_);
    grpc::Status status;
    const auto act = [&](const Caller& caller) { rpc_.act(caller, *request_, response); };
    rpc_.dispatcher.Work([&] { status = Serve(act); },
                         [&] { responder_.Finish(response, status, &on_finished_); });
  }

  const Rpc& rpc_;
  alignas(8) char first_block_[2048];
  google::protobuf::Arena arena_{first_block_, sizeof first_block_};
  Request* const request_ = google::protobuf::Arena::CreateMessage<Request>(&arena_);
  Responder responder_{&context_};
  Dispatcher::Event on_request_ = [this](bool ok) { OnRequest(ok); };
};

// Serves a stream's requests one after the other. An idle stream holds no thread.
template <class Request, class Response>
class StreamCall : DispatchedCall {
 public:
  using Stream = grpc::ServerAsyncReaderWriter<Response, Request>;
  using Rpc = Method<void(grpc::ServerContext*, Stream*, void* tag),
                     void(const Caller&, const Request&, Response&,
                          absl::FunctionRef<void(bool wait)> send)>;

  static void Await(const Rpc& rpc) { new StreamCall(rpc); }

 private:
  explicit StreamCall(const Rpc& rpc) : DispatchedCall(rpc.dispatcher), rpc_(rpc) {
    rpc_.wait(&context_, &stream_, &on_open_);
  }

  void OnOpen(bool ok) {
    if (!ok) return delete this;
    Await(rpc_);
    stream_.Read(&request_, &on_read_);
  }

  void OnRead(bool ok) {
    grpc::Status status;
    const auto send = [&](bool wait) {
      if (wait || !IsWriting()) Write();
    };
    const auto act = [&](const Caller& caller) {
      if (ok) rpc_.act(caller, request_, response_, send);
    };
    rpc_.dispatcher.Work([&] { status = Serve(act); }, [&] { Continue(ok, status); });
  }

  void Continue(bool read, const grpc::Status& status) {
    if (read && status.ok()) {
      Write();
      return stream_.Read(&request_, &on_read_);
    }
    AwaitLastWrite();
    stream_.Finish(status, &on_finished_);
  }

  // A write that fails needs no handling, since the call is then cancelled.
  void Write() {
    if (response_.replies().empty()) return;
    AwaitLastWrite();
    writing_ = true;
    stream_.Write(response_, &on_written_);
    response_.Clear();
  }

  bool IsWriting() {
    const std::lock_guard lock(mutex_);
    return writing_;
  }

  void AwaitLastWrite() {
    std::unique_lock lock(mutex_);
    if (writing_) rpc_.dispatcher.EnsurePolling();
    written_.wait(lock, [&] { return !writing_; });
  }

  void OnWritten() {
    const std::lock_guard lock(mutex_);
    writing_ = false;
    written_.notify_one();
  }

  const Rpc& rpc_;
  Stream stream_{&context_};
  Request request_;
  Response response_;
  std::mutex mutex_;
  std::condition_variable written_;
  bool writing_ = false;
  Dispatcher::Event on_open_ = [this](bool ok) { OnOpen(ok); };
  Dispatcher::Event on_read_ = [this](bool ok) { OnRead(ok); };
  Dispatcher::Event on_written_ = [this](bool) { OnWritten(); };
};

}  // namespace graphd::server
