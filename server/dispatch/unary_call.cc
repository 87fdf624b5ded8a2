#include "server/dispatch/unary_call.h"

#include <google/protobuf/arena.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include "server/dispatch/dispatched_call.h"

namespace graphd::server {
namespace {

class UnaryCall final : DispatchedCall {
 public:
  explicit UnaryCall(const UnaryMethod& method)
      : DispatchedCall(method.dispatcher), method_(method) {
    if (method_.keeps_request) arena_.Own(request_);
    method_.wait(&context_, request_, &responder_, &on_request_);
  }

 private:
  void OnRequest(bool ok) {
    if (!ok) return delete this;
    AwaitCalls(method_);
    UnaryMethod::Message& response = *method_.response.New(&arena_);
    const auto act = [&](const Caller& caller) {
      call_.HoldRequest(request_->ByteSizeLong());
      method_.act(caller, *request_, response);
      call_.HoldReply(response.ByteSizeLong());
    };
    grpc::Status status;
    method_.dispatcher.Work(
        [&] { status = call_.Conclude(call_.Serve([this] { return done(); }, act)); },
        [&] {
          call_.OnSending();
          responder_.Finish(response, status, &on_finished_);
        });
  }

  const UnaryMethod& method_;
  OpenCall call_{method_.admission, method_.rpc, context_};
  alignas(8) char first_block_[2048];
  google::protobuf::Arena arena_{first_block_, sizeof first_block_};
  UnaryMethod::Message* const request_ =
      method_.request.New(method_.keeps_request ? nullptr : &arena_);
  UnaryMethod::Responder responder_{&context_};
  Dispatcher::Event on_request_ = [this](bool ok) { OnRequest(ok); };
};

}  // namespace

void AwaitCalls(const UnaryMethod& method) { new UnaryCall(method); }

}  // namespace graphd::server
