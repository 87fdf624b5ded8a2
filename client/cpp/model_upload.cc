#include "client/cpp/model_upload.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "proto/wire/chunks.h"

namespace graphd::client {
namespace {

namespace fs = std::filesystem;
using Stream = grpc::ClientReaderWriter<v1::ImportModelRequest, v1::ImportModelResponse>;

void SendFile(Connection& connection, Stream& stream, const std::string& name,
              const fs::path& path) {
  std::error_code error;
  auto left = static_cast<int64_t>(fs::file_size(path, error));
  Require(!error, kBadFile, "cannot read {}: {}", path.string(), error.message());
  std::ifstream file(path, std::ios::binary);
  v1::ImportModelRequest request;
  request.mutable_piece()->set_path(name);
  request.mutable_piece()->set_size(left);
  std::string& data = *request.mutable_piece()->mutable_data();
  do {
    data.resize(std::min(left, wire::kChunkBytes));
    if (!file.read(data.data(), std::ssize(data))) {
      Fail(kBadFile, "cannot read {}: {}", path.string(), std::strerror(errno));
    }
    left -= std::ssize(data);
    connection.bytes_sent += std::ssize(data);
  } while (stream.Write(request) && left > 0);
}

fs::path Beside(const fs::path& model, const fs::path& name) {
  Require(name.is_relative() && std::ranges::count(name, fs::path("..")) == 0 &&
              name.native().find('\0') == std::string::npos,
          kBadFile, "the model names a file outside its folder: {}", name.string());
  return model.parent_path() / name;
}

std::string StemOf(const fs::path& path) {
  std::string stem = path.stem();
  std::erase_if(stem, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && c != '_'; });
  return stem;
}

}  // namespace

v1::Model UploadModel(SessionCore& session, const fs::path& path, const std::string& device) {
  Connection& connection = session.connection();
  CallContext context;
  const std::unique_ptr<Stream> stream = connection.stub().ImportModel(&context);
  v1::ImportModelRequest request;
  request.mutable_start()->set_session_id(session.id());
  request.mutable_start()->set_name(session.NewGraphName(StemOf(path)));
  request.mutable_start()->set_device(device);
  stream->Write(request);
  SendFile(connection, *stream, "", path);

  v1::Model model;
  for (v1::ImportModelResponse response; stream->Read(&response);) {
    if (response.has_model()) {
      model = response.model();
    } else {
      SendFile(connection, *stream, response.wanted_file(), Beside(path, response.wanted_file()));
    }
  }
  if (const grpc::Status status = stream->Finish(); !status.ok()) {
    throw connection.ErrorOf(status, context).Within(path.string());
  }
  return model;
}

}  // namespace graphd::client
