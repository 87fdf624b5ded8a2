#include "client/cpp/transfer.h"

#include "client/cpp/handle_state.h"
#include "proto/wire/chunks.h"
#include "proto/wire/tensor_codec.h"

namespace graphd::client {
namespace {

// Repeats `attempt`, which takes the epoch that its call is to give.
template <class Attempt>
auto Transfer(SessionCore& session, const Limits& limits, Attempt attempt) {
  const int64_t epoch = session.epoch();
  return session.InEpoch(
      epoch, [&] { return session.connection().Retrying(limits, [&] { return attempt(epoch); }); });
}

auto StartDownload(SessionCore& session, const std::string& handle, int64_t epoch,
                   CallContext& context) {
  auto request = session.NewRequest<v1::DownloadRequest>();
  request.set_handle(handle);
  request.set_epoch(epoch);
  return session.connection().stub().Download(&context, request);
}

}  // namespace

int64_t MessageBytes(const Tensor& value) {
  Require(value && value.dense(), kBadRequest, "only a dense tensor with a value can be sent");
  return wire::EncodedBytes(value, wire::Form::kBytes);
}

Handle Upload(SessionCore& session, const Tensor& value, const std::string& device,
              const Limits& limits) {
  MessageBytes(value);
  const Tensor flat = wire::Flatten(value);
  Connection& connection = session.connection();
  return Transfer(session, limits, [&](int64_t epoch) {
    // Each attempt has its own, so that what a broken one may have made is released.
    Handle handle = HandleState::New(session);
    v1::UploadRequest request;
    v1::UploadRequest::Header& header = *request.mutable_header();
    header.set_session_id(session.id());
    header.set_epoch(epoch);
    header.set_dtype(wire::Encode(value.dtype()));
    wire::Encode(value.shape(), *header.mutable_shape());
    header.set_handle(handle.name());
    header.set_device(device);
    if (value.dtype() == DType::kString) header.set_string_bytes(flat.bytes());

    CallContext context(limits);
    v1::UploadResponse response;
    const auto stream = connection.stub().Upload(&context, &response);
    wire::ForEachChunk(wire::BytesOf(flat), [&](std::string_view chunk) {
      request.mutable_data()->assign(chunk);
      const bool written = stream->Write(request);
      connection.bytes_sent += request.GetCachedSize();
      request.clear_header();
      return written;
    });
    stream->WritesDone();
    connection.Check(stream->Finish(), context);
    handle.state().Made(response.handle());
    return handle;
  });
}

Tensor Download(SessionCore& session, const std::string& handle, const Limits& limits) {
  Connection& connection = session.connection();
  return Transfer(session, limits, [&](int64_t epoch) {
    CallContext context(limits);
    const auto stream = StartDownload(session, handle, epoch, context);
    std::optional<wire::ChunkAssembler> assembler;
    for (v1::DownloadResponse chunk; stream->Read(&chunk);) {
      if (!assembler) {
        assembler.emplace(wire::Decode(chunk.handle().dtype()),
                          wire::Decode(chunk.handle().shape()), chunk.total_bytes());
      }
      assembler->Append(chunk.data());
      connection.bytes_received += std::ssize(chunk.data());
    }
    connection.Check(stream->Finish(), context);
    return std::move(assembler.value()).Finish();
  });
}

v1::Handle Describe(SessionCore& session, const std::string& handle) {
  return Transfer(session, {}, [&](int64_t epoch) {
    CallContext context;
    const auto stream = StartDownload(session, handle, epoch, context);
    v1::DownloadResponse first;
    if (!stream->Read(&first)) session.connection().Check(stream->Finish(), context);
    context.TryCancel();
    return first.handle();
  });
}

}  // namespace graphd::client
