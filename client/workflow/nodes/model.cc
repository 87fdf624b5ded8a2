// An imported model, as a node.

#include <set>

#include "client/workflow/nodes/arrays.h"

namespace graphd::workflow {
namespace {

// The files that an ONNX model keeps its weights in. Each is the value of an entry "location",
// which is short enough for a length of one byte.
std::set<fs::path> ExternalFiles(const fs::path& model, std::string_view bytes) {
  constexpr std::string_view kEntry = "\x0a\x08location\x12";
  std::set<fs::path> files;
  for (size_t at = 0; (at = bytes.find(kEntry, at)) != std::string::npos &&
                      (at += kEntry.size()) < bytes.size();) {
    std::error_code ignored;
    const fs::path file = model.parent_path() / bytes.substr(at + 1, bytes[at] & 0x7F);
    if (fs::is_regular_file(file, ignored)) files.insert(file);
  }
  return files;
}

std::string DigestOfModel(const fs::path& model) {
  std::string digests;
  std::set<fs::path> files;
  if (fs::is_directory(model) || model.stem() == "saved_model") {
    const fs::path folder = fs::is_directory(model) ? model : fs::absolute(model).parent_path();
    for (const auto& entry : fs::recursive_directory_iterator(folder)) {
      if (entry.is_regular_file()) files.insert(entry.path());
    }
  } else {
    const std::string bytes = ReadBytes(model);
    digests = Digest(bytes);
    files = ExternalFiles(model, bytes);
  }
  for (const fs::path& file : files) digests += Digest(ReadBytes(file));
  return Digest(digests);
}

Action CallModel(Declaration& node) {
  const fs::path file = node.File(node["fname"]);
  const Setting written = node.settings().Get("inputs");
  std::map<std::string, Reference> inputs;
  for (const Setting& input : written.Entries()) inputs[input.key] = node.Input(input, kArray);
  ImportOptions options{.signature = node.settings().Get("signature", "").Text()};
  if (const Setting* outputs = node.settings().Find("outputs")) {
    for (const Setting& output : outputs->Items()) options.outputs.push_back(output.Text());
  }
  const bool stores = node.settings().Get("cache", true).Flag();
  if (!node.needed()) {
    node.AddPort("output", kArray);
    return [](Task&) { return Outcome(); };
  }

  const std::string digest = At(node["fname"], [&] { return DigestOfModel(file); });
  const Model* model =
      At(node["fname"], [&] { return &node.daemon().Import(file, digest, options); });
  Names wanted;
  for (const Ports::Port& port : model->inputs) wanted.push_back(port.name);
  written.AllowOnly(wanted);
  for (const std::string& name : wanted) written[name];
  Setting recipe = Setting::List({digest, options.signature});
  for (const Ports::Port& port : model->outputs) {
    node.AddPort(port.name, kArray);
    recipe.items.emplace_back(port.name);
  }

  return [=](Task& task) {
    std::vector<Array> arrays;
    for (const std::string& name : wanted) arrays.push_back(task.Input<Array>(inputs.at(name)));
    return ComputeArrays(task, recipe, arrays, stores, [&](const std::vector<Output>& fed) {
      std::map<std::string, Output> arguments;
      for (size_t i = 0; i < fed.size(); ++i) arguments[wanted[i]] = fed[i];
      std::vector<Output> outputs;
      for (const Ports::Port& port : (*model)(arguments)) outputs.push_back(port.tensor);
      return outputs;
    });
  };
}

const RegisterNodeTypes kTypes{
    {.name = "model",
     .keys = {"fname", "inputs", "outputs", "signature", "cache"},
     .prepare = CallModel},
};

}  // namespace
}  // namespace graphd::workflow
