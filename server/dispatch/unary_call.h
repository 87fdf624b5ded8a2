#pragma once

#include <google/protobuf/message.h>
#include <grpcpp/support/async_unary_call.h>

#include <functional>

#include "server/admission/open_call.h"
#include "server/dispatch/dispatcher.h"

namespace graphd::server {

// An RPC of one request and one reply: how to wait for a call of it, and what to do with one.
struct UnaryMethod {
  using Message = google::protobuf::Message;
  using Responder = grpc::ServerAsyncResponseWriter<Message>;

  Dispatcher& dispatcher;
  Admission& admission;
  Rpc rpc;
  // Of the right types.
  const Message& request;
  const Message& response;
  std::function<void(grpc::ServerContext*, Message*, Responder*, void* tag)> wait;
  std::function<void(const Caller&, const Message&, Message&)> act;
  // Parts of the request outlive the call, and would have to be copied out of an arena.
  bool keeps_request = false;
};

// Serves the method's calls until the server shuts down.
void AwaitCalls(const UnaryMethod& method);

}  // namespace graphd::server
