#include "server/health_service.h"

#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/async_stream.h>

#include <optional>
#include <utility>

#include "grpc/health/v1/health.pb.h"
#include "server/dispatch/dispatched_call.h"

namespace graphd::server {
namespace {

using Request = grpc::health::v1::HealthCheckRequest;
using Response = grpc::health::v1::HealthCheckResponse;

enum Method { kCheck, kWatch };
constexpr const char* kPaths[] = {"/grpc.health.v1.Health/Check", "/grpc.health.v1.Health/Watch"};

constexpr size_t kMostCalls = 16'384;
// Each may hold as much unread data as the connection's flow control lets through.
constexpr size_t kMostCallsOfStrangers = 128;

}  // namespace

class HealthService::Call final : DispatchedCall {
 public:
  Call(HealthService& service, Method method)
      : DispatchedCall(service.dispatcher_), service_(service), method_(method) {
    grpc::ServerCompletionQueue* queue = service.dispatcher_.queue();
    service.RequestAsyncBidiStreaming(method, &context_, &stream_, queue, queue, &on_open_);
  }

  // Ends a Watch that has nothing more to wait for. Needs the lock.
  void FinishIfOver() {
    if (!watching_ || (service_.serving_ && !done())) return;
    watching_ = false;
    stream_.WriteAndFinish(Status(), {}, grpc::Status::OK, &on_finished_);
  }

 private:
  ~Call() override {
    const std::lock_guard lock(service_.mutex_);
    Unlist();
  }

  void OnOpen(bool ok) {
    if (!ok) return delete this;
    new Call(service_, method_);
    std::list<Call*>& calls = service_.calls_;
    const std::lock_guard lock(service_.mutex_);
    if (calls.size() == (service_.open_to_strangers_ ? kMostCallsOfStrangers : kMostCalls)) {
      calls.front()->context_.TryCancel();
      calls.front()->Unlist();
    }
    place_ = calls.insert(calls.end(), this);
    service_.open_to_strangers_ ? Answer() : stream_.Read(&request_, &on_read_);
  }

  void Answer() {
    known_ = request_.service().empty() || request_.service() == "graphd.v1.Master";
    Request().Swap(&request_);
    if (method_ == kWatch) return stream_.Write(Status(), &on_written_);
    if (known_) return stream_.WriteAndFinish(Status(), {}, grpc::Status::OK, &on_finished_);
    stream_.Finish({grpc::StatusCode::NOT_FOUND, "there is no such service"}, &on_finished_);
  }

  Response Status() const {
    Response response;
    response.set_status(!known_             ? Response::SERVICE_UNKNOWN
                        : service_.serving_ ? Response::SERVING
                                            : Response::NOT_SERVING);
    return response;
  }

  void OnDone() override {
    const std::lock_guard lock(service_.mutex_);
    FinishIfOver();
  }

  void Unlist() {
    if (place_) service_.calls_.erase(*std::exchange(place_, std::nullopt));
  }

  HealthService& service_;
  const Method method_;
  grpc::ServerAsyncReaderWriter<Response, Request> stream_{&context_};
  Request request_;
  bool known_ = true;
  bool watching_ = false;
  std::optional<std::list<Call*>::iterator> place_;
  Dispatcher::Event on_open_ = [this](bool ok) { OnOpen(ok); };
  Dispatcher::Event on_read_ = [this](bool) {
    const std::lock_guard lock(service_.mutex_);
    Answer();
  };
  Dispatcher::Event on_written_ = [this](bool) {
    const std::lock_guard lock(service_.mutex_);
    watching_ = true;
    FinishIfOver();
  };
};

// Both are declared as streams, since gRPC reads a unary request before it tells of the call.
HealthService::HealthService(Dispatcher& dispatcher, bool open_to_strangers)
    : dispatcher_(dispatcher), open_to_strangers_(open_to_strangers) {
  using grpc::internal::RpcServiceMethod;
  for (const Method method : {kCheck, kWatch}) {
    AddMethod(new RpcServiceMethod(kPaths[method], RpcServiceMethod::BIDI_STREAMING, nullptr));
    MarkMethodAsync(method);
  }
}

void HealthService::AwaitCalls() {
  for (const Method method : {kCheck, kWatch}) new Call(*this, method);
}

void HealthService::StopServing() {
  const std::lock_guard lock(mutex_);
  serving_ = false;
  for (Call* call : calls_) call->FinishIfOver();
}

}  // namespace graphd::server
