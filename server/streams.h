#pragma once

#include <absl/functional/function_ref.h>

#include "graphd/v1/master.pb.h"
#include "server/call.h"

// What each streaming RPC does. These know messages but not gRPC, and fail by throwing.
namespace graphd::server {

// Each returns false once its direction of the stream has ended.
template <class Message>
using Reader = absl::FunctionRef<bool(Message&)>;
template <class Message>
using Writer = absl::FunctionRef<bool(const Message&)>;

// call_stream.cc: one message of a Stream. Replies gather in `replies`; `send` sends and clears
// those that should not wait for the rest. Without `wait`, it gives up if the client is behind.
void ServeCalls(runtime::Master& master, const Caller& caller, const v1::StreamRequest& request,
                v1::StreamResponse& replies, absl::FunctionRef<void(bool wait)> send);

// transfers.cc
void ServeUpload(runtime::Master& master, const Caller& caller, Reader<v1::UploadRequest> read,
                 v1::UploadResponse& response);
void ServeDownload(runtime::Master& master, const Caller& caller,
                   const v1::DownloadRequest& request, Writer<v1::DownloadResponse> write);

// model_import.cc
void ServeImport(runtime::Master& master, const Caller& caller, Reader<v1::ImportModelRequest> read,
                 Writer<v1::ImportModelResponse> write);

}  // namespace graphd::server
