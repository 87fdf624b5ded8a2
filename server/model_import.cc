#include <algorithm>
#include <map>

#include "proto/wire/chunks.h"
#include "proto/wire/failure.h"
#include "runtime/import/onnx/import.h"
#include "server/encode.h"
#include "server/streams.h"

namespace graphd::server {
namespace {

using Request = v1::ImportModelRequest;

// The files of one import, as the client sends them.
class IncomingFiles {
 public:
  IncomingFiles(Reader<Request> read, Writer<v1::ImportModelResponse> write, const Account& account)
      : read_(read), write_(write), account_(account) {}

  // The model's own file has the empty path, and comes unasked.
  Tensor Take(const std::string& path) {
    if (!path.empty() && !early_.contains(path)) {
      v1::ImportModelResponse response;
      response.set_wanted_file(wire::AsUtf8(path));
      write_(response);
    }
    while (!early_.contains(path)) {
      Require(ReceiveFile(), kBadFile, "the stream ended without {}",
              path.empty() ? "the model's file" : fmt::format("file '{}'", path));
    }
    return std::move(early_.extract(path).mapped());
  }

 private:
  bool ReceiveFile() {
    Request request;
    if (!read_(request)) return false;
    Require(request.has_piece(), kBadRequest, "only pieces of files may follow the start");
    const std::string path = request.piece().path();
    wire::ChunkAssembler file(DType::kUInt8, {request.piece().size()}, 0, account_);
    for (file.Append(request.piece().data()); !file.complete();
         file.Append(request.piece().data())) {
      Require(read_(request) && request.has_piece() && request.piece().path() == path, kBadFile,
              "file '{}' broke off before its end", path);
    }
    early_[path] = std::move(file).Finish();
    return true;
  }

  const Reader<Request> read_;
  const Writer<v1::ImportModelResponse> write_;
  const Account& account_;
  std::map<std::string, Tensor> early_;
};

// The model's function, and one call of it on new placeholders. Describes them in `description`.
runtime::Extension CallOnPlaceholders(runtime::Model model, const std::string& name,
                                      std::optional<DeviceId> device, v1::Model& description) {
  runtime::Extension extension;
  runtime::NodeSpec call{
      .name = name + "/call", .op = "Call", .attrs = {{"f", name}}, .device = device};
  for (size_t i = 0; i < model.input_names.size(); ++i) {
    const runtime::TensorType& type = model.function.parameters[i]->outputs[0];
    v1::Model::Port& port = *description.add_inputs();
    port.set_name(wire::AsUtf8(model.input_names[i]));
    port.set_tensor(name + "/inputs/" + port.name());
    std::ranges::replace(*port.mutable_tensor(), ':', '_');
    Encode(type, *port.mutable_type());
    extension.nodes.push_back({.name = port.tensor(),
                               .op = "Placeholder",
                               .attrs = {{"dtype", type.dtype}, {"shape", type.shape}}});
    call.inputs.push_back(port.tensor());
  }
  for (size_t i = 0; i < model.output_names.size(); ++i) {
    v1::Model::Port& port = *description.add_outputs();
    port.set_name(wire::AsUtf8(model.output_names[i]));
    port.set_tensor(fmt::format("{}:{}", call.name, i));
    Encode(model.function.results[i].type(), *port.mutable_type());
  }
  description.set_function(name);
  model.function.name = name;
  extension.imported.push_back(std::move(model.function));
  extension.nodes.push_back(std::move(call));
  return extension;
}

}  // namespace

void ServeImport(runtime::Master& master, const Caller& caller, Reader<Request> read,
                 Writer<v1::ImportModelResponse> write) {
  Request first;
  Require(read(first) && first.has_start(), kBadRequest, "an import begins with a start");
  const Request::Start& start = first.start();
  Require(!start.name().empty(), kBadRequest, "the model needs a name");
  Require(start.format() == Request::ONNX, kUnsupported, "there is no model format number {}",
          static_cast<int>(start.format()));
  const std::optional<DeviceId> device = master.devices().Find(start.device());

  Call call(master, start.session_id(), caller);
  runtime::Session& session = call.session();
  IncomingFiles files(read, write, session.account());
  runtime::Model model = runtime::ImportOnnx(
      files.Take(""), [&](const std::string& path) { return files.Take(path); },
      session.Workspace(call.cancellation()));

  v1::ImportModelResponse response;
  session.Extend(
      CallOnPlaceholders(std::move(model), start.name(), device, *response.mutable_model()),
      call.cancellation());
  write(response);
}

}  // namespace graphd::server
