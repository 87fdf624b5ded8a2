#pragma once

#include "graphd/v1/master.pb.h"
#include "server/call.h"

// What each unary RPC does. These know messages but not gRPC, and fail by throwing.
namespace graphd::server {

using runtime::Master;

// session_handlers.cc
void Handle(Master&, const Caller&, const v1::CreateSessionRequest&, v1::CreateSessionResponse&);
void Handle(Master&, const Caller&, const v1::ExtendGraphRequest&, v1::ExtendGraphResponse&);
void Handle(Master&, const Caller&, const v1::AdoptHandleRequest&, v1::AdoptHandleResponse&);
void Handle(Master&, const Caller&, const v1::ReleaseHandlesRequest&, v1::ReleaseHandlesResponse&);
void Handle(Master&, const Caller&, const v1::KeepAliveRequest&, v1::KeepAliveResponse&);
void Handle(Master&, const Caller&, const v1::CancelRequestsRequest&, v1::CancelRequestsResponse&);
void Handle(Master&, const Caller&, const v1::CheckpointRequest&, v1::CheckpointResponse&);
void Handle(Master&, const Caller&, const v1::CloseSessionRequest&, v1::CloseSessionResponse&);

// run_handlers.cc
void Handle(Master&, const Caller&, const v1::RunRequest&, v1::RunResponse&);
void Handle(Master&, const Caller&, const v1::PartialRunRequest&, v1::PartialRunResponse&);

// listing_handlers.cc
void Handle(Master&, const Caller&, const v1::DescribeSessionRequest&,
            v1::DescribeSessionResponse&);
void Handle(Master&, const Caller&, const v1::DescribePlanRequest&, v1::DescribePlanResponse&);
void Handle(Master&, const Caller&, const v1::ListHandlesRequest&, v1::ListHandlesResponse&);
void Handle(Master&, const Caller&, const v1::ListSessionsRequest&, v1::ListSessionsResponse&);
void Handle(Master&, const Caller&, const v1::ListDevicesRequest&, v1::ListDevicesResponse&);
void Handle(Master&, const Caller&, const v1::ListOpsRequest&, v1::ListOpsResponse&);

}  // namespace graphd::server
