#pragma once

#include "server/dispatched_calls.h"
#include "server/tensorflow/handlers.h"
#include "tensorflow/master.grpc.pb.h"

namespace graphd::server::tf {

using Generated = tensorflow::MasterService;

// Binds tensorflow.MasterService to its handlers. Steps, and the extensions that come between
// them, go through the dispatcher.
class Service : public Generated::WithAsyncMethod_RunStep<
                    Generated::WithAsyncMethod_RunCallable<Generated::WithAsyncMethod_ExtendSession<
                        Generated::WithAsyncMethod_PartialRunSetup<Generated::Service>>>> {
 public:
  Service(runtime::Master& master, Dispatcher& dispatcher);

  // The server has started.
  void AwaitCalls();

 private:
  template <class Request, class Response>
  void Answer(const Caller& caller, const Request& request, Response& response) {
    try {
      Handle(master_, caller, request, response);
    } catch (const std::exception&) {
      Rethrow();
    }
  }
  [[noreturn]] static void Rethrow();

#define GRAPHD_UNARY(Rpc)                                                                 \
  grpc::Status Rpc(grpc::ServerContext* context, const tensorflow::Rpc##Request* request, \
                   tensorflow::Rpc##Response* response) override {                        \
    return ServeHere(*context,                                                            \
                     [&](const Caller& caller) { Answer(caller, *request, *response); }); \
  }
  GRAPHD_UNARY(CreateSession)
  GRAPHD_UNARY(CloseSession)
  GRAPHD_UNARY(ListDevices)
  GRAPHD_UNARY(Reset)
  GRAPHD_UNARY(MakeCallable)
  GRAPHD_UNARY(ReleaseCallable)
#undef GRAPHD_UNARY

  using RunStepCall = UnaryCall<tensorflow::RunStepRequest, tensorflow::RunStepResponse>;
  using RunCallableCall =
      UnaryCall<tensorflow::RunCallableRequest, tensorflow::RunCallableResponse>;
  using ExtendCall = UnaryCall<tensorflow::ExtendSessionRequest, tensorflow::ExtendSessionResponse>;
  using SetupCall =
      UnaryCall<tensorflow::PartialRunSetupRequest, tensorflow::PartialRunSetupResponse>;

  runtime::Master& master_;
  RunStepCall::Rpc run_step_;
  RunCallableCall::Rpc run_callable_;
  ExtendCall::Rpc extend_;
  SetupCall::Rpc setup_;
};

}  // namespace graphd::server::tf
