// Arrays into and out of a workflow.

#include "client/workflow/nodes/arrays.h"
#include "graphd/npy.h"

namespace graphd::workflow {
namespace {

Action Constant(Declaration& node) {
  const Setting* name = node.settings().Find("dtype");
  const std::optional dtype = name != nullptr ? std::optional(ReadDType(*name)) : std::nullopt;
  if (dtype == DType::kFloat16 || dtype == DType::kBFloat16)
    name->Refuse("give float32, and Cast it to {}", *dtype);
  node.AddPort("output", kArray);
  return [array = LiteralArray(node["value"], dtype)](Task&) {
    return Outcome{Status::kDone, Describe(array.Value().dtype(), array.Value().shape()), {array}};
  };
}

Action ReadArray(Declaration& node) {
  const fs::path file = node.File(node["fname"]);
  node.AddPort("output", kArray);
  if (!node.needed()) return [](Task&) { return Outcome(); };
  // Now, so that a bad file stops the run before it starts, and no write_npy can come first.
  const Tensor tensor = At(node["fname"], [&] { return ReadNpy(file); });
  const Array array(Array::OfFile(file).digest(), [tensor] { return tensor; });
  return [=](Task&) {
    return Outcome{Status::kDone, Describe(tensor.dtype(), tensor.shape()), {array}};
  };
}

bool Holds(const fs::path& file, const Tensor& tensor) {
  try {
    return Identical(ReadNpy(file), tensor);
  } catch (const Error&) {
    return false;
  }
}

void KeepEarlier(const fs::path& file, Console& console) {
  fs::path backup = file;
  for (int copy = 1; fs::exists(backup); ++copy)
    backup = fmt::format("{}.~{}~", file.string(), copy);
  if (backup == file) return;
  fs::rename(file, backup);
  console.Say(fmt::format("{}: what it held is kept in {}", file.string(), backup.string()));
}

Action WriteArray(Declaration& node) {
  const Reference input = node.Input(node["input"], kArray);
  const fs::path file = node.OutputFile(node["fname"]);
  node.AddPort("output", kArray);
  return [=](Task& task) {
    const Array& array = task.Input<Array>(input);
    const Tensor tensor = array.Value();
    if (Holds(file, tensor)) return Outcome{Status::kCached, file, {array}};
    if (task.dry_run()) return Outcome{Status::kWouldRun, file};
    fs::create_directories(fs::absolute(file).parent_path());
    KeepEarlier(file, task.services().console);
    WriteNpy(file, tensor);
    return Outcome{Status::kDone, file, {array}};
  };
}

const RegisterNodeTypes kTypes{
    {.name = "constant", .keys = {"value", "dtype"}, .prepare = Constant},
    {.name = "read_npy", .keys = {"fname"}, .prepare = ReadArray},
    {.name = "write_npy", .keys = {"input", "fname"}, .prepare = WriteArray},
};

}  // namespace
}  // namespace graphd::workflow
