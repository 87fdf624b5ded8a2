#pragma once

#include <google/protobuf/descriptor.h>

#include <deque>

#include "server/dispatch/unary_call.h"

namespace graphd::server {

// A generated service whose unary RPCs go through a Dispatcher. There a reply that the client does
// not read holds no thread, as it would on gRPC's own.
template <class Generated>
class DispatchedService : public Generated::Service {
 public:
  // The server has started.
  void AwaitUnaryCalls() {
    for (const UnaryMethod& method : methods_) AwaitCalls(method);
  }

 protected:
  DispatchedService(Dispatcher& dispatcher, Admission& admission)
      : dispatcher_(dispatcher), admission_(admission) {}

  // Has `handle(caller, request, response)` serve the RPC that takes this request. `name` is what
  // logs and metrics call it.
  template <class Request, class Response>
  UnaryMethod& Dispatch(std::string_view name, auto handle) {
    const int index = IndexOf(Request::descriptor());
    this->MarkMethodAsync(index);
    grpc::ServerCompletionQueue* queue = dispatcher_.queue();
    return methods_.emplace_back(UnaryMethod{
        dispatcher_,
        admission_,
        {name},
        Request::default_instance(),
        Response::default_instance(),
        [=, this](auto* context, auto* request, auto* responder, void* tag) {
          this->RequestAsyncUnary(index, context, request, responder, queue, queue, tag);
        },
        [=](const Caller& caller, const auto& request, auto& response) {
          handle(caller, static_cast<const Request&>(request), static_cast<Response&>(response));
        }});
  }

  static int IndexOf(const google::protobuf::Descriptor* request) {
    const auto* service =
        request->file()->pool()->FindServiceByName(Generated::service_full_name());
    int index = 0;
    while (service->method(index)->input_type() != request) ++index;
    return index;
  }

  Dispatcher& dispatcher_;
  Admission& admission_;

 private:
  std::deque<UnaryMethod> methods_;
};

}  // namespace graphd::server
