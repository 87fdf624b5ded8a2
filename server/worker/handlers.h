#pragma once

#include "server/streams.h"
#include "server/worker/host.h"

// What each RPC of a worker does. These know messages but not gRPC, and fail by throwing.
namespace graphd::server::worker {

// handlers.cc
void Handle(Host&, const Caller&, const pb::HelloRequest&, pb::HelloResponse&);
void Handle(Host&, const Caller&, const pb::PeekRequest&, pb::PeekResponse&);
void ServeInstall(Host& host, const Caller& caller, Reader<pb::InstallRequest> read);
void ServePut(Host& host, Reader<pb::Chunk> read);
void ServeGet(Host& host, const pb::Reference& request, Writer<pb::Chunk> write);
// Of a tensor that is kept.
void Describe(const Tensor& tensor, pb::Output& output);

// run_handler.cc
void Handle(Host&, const Caller&, const pb::RunRequest&, pb::RunResponse&);

}  // namespace graphd::server::worker
