#pragma once

#include <grpcpp/support/async_stream.h>

#include <functional>

#include "graphd/v1/master.pb.h"
#include "server/admission/admission.h"
#include "server/call.h"
#include "server/dispatch/dispatcher.h"

namespace graphd::server {

// The RPC Stream: how to wait for one, and what to do with each of its messages.
struct StreamMethod {
  using Stream = grpc::ServerAsyncReaderWriter<v1::StreamResponse, v1::StreamRequest>;

  Dispatcher& dispatcher;
  Admission& admission;
  std::function<void(grpc::ServerContext*, Stream*, void* tag)> wait;
  // As ServeCalls.
  std::function<void(const Caller&, const v1::StreamRequest&, v1::StreamResponse&,
                     absl::FunctionRef<void(bool wait)> send)>
      act;
};

// Serves streams until the server shuts down. An idle one holds no thread.
void AwaitCalls(const StreamMethod& method);

}  // namespace graphd::server
