#include "client/cpp/model_upload.h"

#include "proto/wire/model_files.h"

namespace graphd::client {
namespace {

namespace fs = std::filesystem;
using Stream = grpc::ClientReaderWriter<v1::ImportModelRequest, v1::ImportModelResponse>;

void SendFile(Connection& connection, Stream& stream, const std::string& name,
              const fs::path& path) {
  v1::ImportModelRequest request;
  request.mutable_piece()->set_path(name);
  wire::ReadInChunks(path, [&](int64_t size, const std::string& chunk) {
    request.mutable_piece()->set_size(size);
    request.mutable_piece()->set_data(chunk);
    connection.bytes_sent += std::ssize(chunk);
    return stream.Write(request);
  });
}

std::string StemOf(const fs::path& path) {
  std::string stem = path.stem();
  std::erase_if(stem, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && c != '_'; });
  return stem;
}

v1::Model Import(Connection& connection, const v1::ImportModelRequest& start,
                 const fs::path& path) {
  CallContext context;
  const std::unique_ptr<Stream> stream = connection.stub().ImportModel(&context);
  stream->Write(start);
  SendFile(connection, *stream, "", path);
  v1::Model model;
  for (v1::ImportModelResponse response; stream->Read(&response);) {
    if (response.has_model()) {
      model = response.model();
    } else {
      SendFile(connection, *stream, response.wanted_file(),
               wire::FileBeside(path, response.wanted_file()));
    }
  }
  connection.Check(stream->Finish(), context, path.string());
  return model;
}

}  // namespace

v1::Model UploadModel(SessionCore& session, const fs::path& model_path,
                      const ImportOptions& options) {
  const fs::path path = wire::MainFileOf(model_path);
  v1::ImportModelRequest request;
  v1::ImportModelRequest::Start& start = *request.mutable_start();
  start.set_session_id(session.id());
  start.set_name(session.NewGraphName(StemOf(path)));
  start.set_device(options.device);
  start.set_signature(options.signature);
  for (const std::string& output : options.outputs) start.add_outputs(output);
  const Ticket ticket(session);
  ticket.Stamp(start);
  Connection& connection = session.connection();
  return session.Once(ticket, [&] {
    return connection.Retrying({}, [&] { return Import(connection, request, path); });
  });
}

}  // namespace graphd::client
