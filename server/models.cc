#include "server/models.h"

#include <absl/strings/str_join.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "proto/wire/chunks.h"
#include "proto/wire/failure.h"
#include "proto/wire/model_files.h"
#include "runtime/import/import.h"
#include "server/state/blobs.h"

namespace graphd::server {
namespace {

constexpr int kSmallestLayerBytes = 16 << 10;

Tensor ReadFile(const std::filesystem::path& path, const Account& account) {
  std::optional<wire::ChunkAssembler> file;
  wire::ReadInChunks(path, [&](int64_t size, const std::string& chunk) {
    if (!file) file.emplace(DType::kUInt8, Shape{size}, 0, account);
    file->Append(chunk);
    return true;
  });
  return std::move(*file).Finish();
}

// By node, the bytes of the constants that it reads. One that is read again after other layers,
// such as tied embeddings, counts again, since another device may then hold it too.
std::vector<double> WeightsOf(const runtime::Function& function) {
  std::vector<double> weights(function.nodes.size());
  const runtime::Node* last_large = nullptr;
  for (const auto& node : function.nodes) {
    for (const runtime::Endpoint input : node->inputs) {
      if (!input.node->Is("Const") || input.node == last_large) continue;
      weights[node->id] += static_cast<double>(input.constant()->bytes());
      if (input.constant()->bytes() >= kSmallestLayerBytes) last_large = input.node;
    }
  }
  return weights;
}

void Spread(runtime::Function& function, const std::vector<DeviceId>& devices) {
  const std::vector<double> weights = WeightsOf(function);
  const double share =
      std::accumulate(weights.begin(), weights.end(), 1.0) / static_cast<double>(devices.size());
  double before = 0;
  size_t place = 0;
  for (const auto& node : function.nodes) {
    // A stretch ends only ahead of a large weight, and so cuts no attention in two.
    const double bytes = weights[node->id];
    if (bytes >= kSmallestLayerBytes) place = static_cast<size_t>((before + bytes / 2) / share);
    before += bytes;
    if (!node->Is("Const") && !node->Is("Placeholder")) node->device = devices[place];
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
