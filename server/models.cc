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

constexpr double kSmallestLayerBytes = 16 << 10;

Tensor ReadFile(const std::filesystem::path& path, const Account& account) {
  std::optional<wire::ChunkAssembler> file;
  wire::ReadInChunks(path, [&](int64_t size, const std::string& chunk) {
    if (!file) file.emplace(DType::kUInt8, Shape{size}, 0, account);
    file->Append(chunk);
    return true;
  });
  return std::move(*file).Finish();
}

// A weight counts for each node that reads it, since each of their devices will hold it.
void Spread(runtime::Function& function, const std::vector<DeviceId>& devices) {
  const auto weights_of = [](const runtime::Node& node) {
    double bytes = 0;
    for (const runtime::Endpoint input : node.inputs) {
      if (input.node->Is("Const")) bytes += static_cast<double>(input.constant()->bytes());
    }
    return bytes;
  };
  double total = 1;
  for (const auto& node : function.nodes) total += weights_of(*node);
  double before = 0;
  size_t place = 0;
  for (const auto& node : function.nodes) {
    if (node->Is("Const") || node->Is("Placeholder")) continue;
    // A stretch ends only ahead of a large weight, and so cuts no attention in two.
    if (const double bytes = weights_of(*node); bytes > 0) {
      if (bytes >= kSmallestLayerBytes) {
        place =
            static_cast<size_t>((before + bytes / 2) / total * static_cast<double>(devices.size()));
      }
      before += bytes;
    }
    node->device = devices[place];
  }
}

}  // namespace

runtime::ModelNames AddModel(runtime::Session& session, runtime::Model model,
                             const std::string& name, const std::vector<DeviceId>& devices,
                             Cancellation& cancellation) {
  runtime::ModelNames names{.function = name};
  runtime::Extension extension;
  runtime::NodeSpec call{.name = name + "/call", .op = "Call", .attrs = {{"f", name}}};
  if (devices.size() == 1) call.device = devices[0];
  if (devices.size() > 1) Spread(model.function, devices);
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
  runtime::ModelNames names = AddModel(*holder, std::move(model), name, {}, never);
  master.Share(std::make_shared<runtime::SharedModel>(std::move(holder), std::move(names),
                                                      state::DigestOf(absl::StrJoin(digests, ""))));
  spdlog::info("model {} loaded: {} MiB", name, account->used() >> 20);
}

}  // namespace graphd::server
