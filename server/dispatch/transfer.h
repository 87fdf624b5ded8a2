#pragma once

#include <grpcpp/server_context.h>

#include "server/admission/open_call.h"

// A streaming call that is served from start to end on one of gRPC's own threads.
namespace graphd::server {

inline grpc::Status Transfer(Admission& admission, std::string_view rpc,
                             grpc::ServerContext& context,
                             absl::FunctionRef<void(OpenCall&, const Caller&)> serve) {
  OpenCall call(admission, {rpc}, context);
  return call.Conclude(call.Serve([&] { return context.IsCancelled(); },
                                  [&](const Caller& caller) { serve(call, caller); }));
}

auto ReaderOf(OpenCall& call, auto* stream) {
  return [&call, stream](auto& message) {
    if (!call.AwaitClient([&] { return stream->Read(&message); })) return false;
    call.DropRequest();
    call.HoldRequest(message.ByteSizeLong());
    return true;
  };
}

auto WriterOf(OpenCall& call, auto* stream) {
  return [&call, stream](const auto& message) {
    return call.AwaitClient([&] { return stream->Write(message); });
  };
}

}  // namespace graphd::server
