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

}  // namespace

v1::Model UploadModel(SessionCore& session, const fs::path& model_path,
                      const ImportOptions& options) {
  const fs::path path = wire::MainFileOf(model_path);
  Connection& connection = session.connection();
  CallContext context;
  const std::unique_ptr<Stream> stream = connection.stub().ImportModel(&context);
  v1::ImportModelRequest request;
  request.mutable_start()->set_session_id(session.id());
  request.mutable_start()->set_name(session.NewGraphName(StemOf(path)));
  request.mutable_start()->set_device(options.device);
  request.mutable_start()->set_signature(options.signature);
  for (const std::string& output : options.outputs) request.mutable_start()->add_outputs(output);
  stream->Write(request);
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
  if (const grpc::Status status = stream->Finish(); !status.ok()) {
    throw connection.ErrorOf(status, context).Within(path.string());
  }
  return model;
}

}  // namespace graphd::client
