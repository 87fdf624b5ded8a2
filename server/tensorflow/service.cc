#include "server/tensorflow/service.h"

#include "server/tensorflow/failures.h"

namespace graphd::server::tf {

Service::Service(runtime::Master& master, Dispatcher& dispatcher)
    : master_(master),
      run_step_{dispatcher},
      run_callable_{dispatcher},
      extend_{dispatcher},
      setup_{dispatcher} {
  const auto bind = [this, queue = dispatcher.queue()](auto& rpc, auto request_call) {
    rpc.wait = [=, this](auto* context, auto* request, auto* responder, void* tag) {
      (this->*request_call)(context, request, responder, queue, queue, tag);
    };
    rpc.act = [this](auto&... arguments) { this->Answer(arguments...); };
  };
  bind(run_step_, &Service::RequestRunStep);
  bind(run_callable_, &Service::RequestRunCallable);
  bind(extend_, &Service::RequestExtendSession);
  bind(setup_, &Service::RequestPartialRunSetup);
}

void Service::AwaitCalls() {
  RunStepCall::Await(run_step_);
  RunCallableCall::Await(run_callable_);
  ExtendCall::Await(extend_);
  SetupCall::Await(setup_);
}

void Service::Rethrow() { throw AsTensorFlows(Error::Current()); }

}  // namespace graphd::server::tf
