#include "proto/wire/chunks.h"
#include "runtime/kernels/movement/copy.h"
#include "server/encode.h"
#include "server/streams.h"

namespace graphd::server {

// A transfer uses its session only chunk by chunk, so a stalled client keeps nothing else alive.

void ServeUpload(runtime::Master& master, const Caller& caller, Reader<v1::UploadRequest> read,
                 v1::UploadResponse& response) {
  v1::UploadRequest request;
  Require(read(request) && request.has_header(), kBadRequest, "an upload starts with a header");
  const v1::UploadRequest::Header header = request.header();
  const Account account =
      Call(master, header.session_id(), caller, header.epoch()).session().account();
  const std::optional<DeviceId> device = master.devices().Find(header.device());
  wire::ChunkAssembler assembler(wire::Decode(header.dtype()), wire::Decode(header.shape()),
                                 header.string_bytes(), account);
  assembler.Append(request.data());
  while (read(request)) {
    Require(!request.has_header(), kBadRequest, "an upload has only one header");
    master.Find(caller.tenant, header.session_id());
    assembler.Append(request.data());
  }
  Require(!caller.gone(), kCancelled, "the upload was cancelled");

  Call call(master, header.session_id(), caller);
  runtime::Session& session = call.session();
  runtime::Worker& worker = master.devices()[device ? *device : session.home(call.cancellation())];
  Tensor tensor =
      worker.Receive(std::move(assembler).Finish(), session.Workspace(call.cancellation()));
  auto reservation = session.handles().Reserve(header.handle());
  Encode(reservation.handle(), tensor, master.devices(), *response.mutable_handle());
  response.set_epoch(master.epoch());
  std::move(reservation).Commit(std::move(tensor));
}

void ServeDownload(runtime::Master& master, const Caller& caller,
                   const v1::DownloadRequest& request, Writer<v1::DownloadResponse> write) {
  v1::DownloadResponse response;
  Tensor flat;
  {
    Call call(master, request.session_id(), caller, request.epoch());
    const runtime::Master::Use& session = call.use();
    const kernels::Workspace workspace = session->Workspace(call.cancellation());
    response.set_epoch(master.epoch());
    const Tensor tensor = session->handles().Find(request.handle());
    flat = wire::Flatten(kernels::Dense(runtime::Here(tensor, workspace), workspace),
                         session->account());
    Encode(request.handle(), tensor, master.devices(), *response.mutable_handle());
    response.set_total_bytes(flat.bytes());
    if (request.release()) session->handles().Release(request.handle());
  }
  wire::ForEachChunk(wire::BytesOf(flat), [&](std::string_view chunk) {
    master.Find(caller.tenant, request.session_id());
    response.mutable_data()->assign(chunk);
    const bool written = write(response);
    response.Clear();
    return written;
  });
}

}  // namespace graphd::server
