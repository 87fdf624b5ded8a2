#include "server/models.h"

#include <absl/strings/str_join.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <set>

#include "proto/wire/chunks.h"
#include "proto/wire/failure.h"
#include "proto/wire/model_files.h"
#include "runtime/import/import.h"
#include "server/state/blobs.h"

namespace graphd::server {
namespace {

Tensor ReadFile(const std::filesystem::path& path, const Account& account) {
  std::optional<wire::ChunkAssembler> file;
  wire::ReadInChunks(path, [&](int64_t size, const std::string& chunk) {
    if (!file) file.emplace(DType::kUInt8, Shape{size}, 0, account);
    file->Append(chunk);
    return true;
  });
  return std::move(*file).Finish();
}

}  // namespace

runtime::ModelNames AddModel(runtime::Session& session, runtime::Model model,
                             const std::string& name, std::optional<DeviceId> device,
                             Cancellation& cancellation) {
  runtime::ModelNames names{.function = name};
  runtime::Extension extension;
  runtime::NodeSpec call{
      .name = name + "/call", .op = "Call", .attrs = {{"f", name}}, .device = device};
  for (size_t i = 0; i < model.input_names.size(); ++i) {
    const runtime::TensorType& type = model.function.parameters[i]->outputs[0];
    const std::string input = wire::AsUtf8(model.input_names[i]);
    std::string tensor = fmt::format("{}/inputs/{}", name, input);
    std::ranges::replace(tensor, ':', '_');
    extension.nodes.push_back({.name = tensor,
                               .op = "Placeholder",
                               .attrs = {{"dtype", type.dtype}, {"shape", type.shape}}});
    call.inputs.push_back(tensor);
    names.inputs.push_back({input, tensor});
  }
  for (size_t i = 0; i < model.output_names.size(); ++i) {
    names.outputs.push_back(
        {wire::AsUtf8(model.output_names[i]), fmt::format("{}:{}", call.name, i)});
  }
  model.function.name = name;
  extension.imported.push_back(std::move(model.function));
  extension.nodes.push_back(std::move(call));
  session.Extend(std::move(extension), cancellation);
  return names;
}

void LoadSharedModel(runtime::Master& master, const std::string& name,
                     const std::filesystem::path& path) {
  std::unique_ptr<runtime::Session> holder = master.NewModelHolder();
  const Account account = holder->account();
  Cancellation never;
  const std::filesystem::path main_file = wire::MainFileOf(path);
  std::set<state::Digest> digests;
  const auto read = [&](const std::filesystem::path& file) {
    Tensor bytes = ReadFile(file, account);
    digests.insert(state::DigestOf(wire::BytesOf(bytes)));
    return bytes;
  };
  runtime::Model model = runtime::ImportModel(
      read(main_file), {.name = name},
      [&](const std::string& file) { return read(wire::FileBeside(main_file, file)); },
      holder->Workspace(never));
  runtime::ModelNames names = AddModel(*holder, std::move(model), name, std::nullopt, never);
  master.Share(std::make_shared<runtime::SharedModel>(std::move(holder), std::move(names),
                                                      state::DigestOf(absl::StrJoin(digests, ""))));
  spdlog::info("model {} loaded: {} MiB", name, account->used() >> 20);
}

}  // namespace graphd::server
