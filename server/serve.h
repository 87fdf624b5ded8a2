#pragma once

#include <absl/functional/function_ref.h>
#include <grpcpp/server_context.h>

#include "server/call.h"

namespace graphd::server {

// Where gRPC's view of a call becomes a Caller, and where exceptions end and become a status.
grpc::Status Serve(grpc::ServerContext& context, std::function<bool()> gone,
                   absl::FunctionRef<void(const Caller&)> serve);
// The same for a call of gRPC's synchronous interface.
grpc::Status ServeHere(grpc::ServerContext& context, absl::FunctionRef<void(const Caller&)> serve);

}  // namespace graphd::server
