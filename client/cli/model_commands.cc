#include "client/cli/model_commands.h"

#include <algorithm>
#include <map>

#include "client/cli/table.h"

namespace graphd::cli {
namespace {

namespace fs = std::filesystem;

// The model chose the name, so it must stay the name of one file.
std::string FileNameFor(std::string output) {
  std::ranges::replace_if(
      output, [](unsigned char c) { return c == '/' || c < ' '; }, '_');
  return output + ".npy";
}

// The tensor that goes into each file.
std::map<std::string, Output> OutputsByFile(Session& session, const Model& model) {
  std::map<std::string, std::string> names_by_file;
  std::map<std::string, Output> outputs;
  for (const Ports::Port& port : model.outputs) {
    const std::string file = FileNameFor(port.name);
    const std::string& owner = names_by_file.emplace(file, port.name).first->second;
    Require(owner == port.name, kBadRequest,
            "outputs '{}' and '{}' would both be {}; choose one with --fetch", owner, port.name,
            file);
    outputs[file] = port.dtype == DType::kBFloat16
                        ? session.Op("Cast", {port.tensor}, {{"DstT", DType::kFloat32}})
                        : port.tensor;
  }
  return outputs;
}

[[noreturn]] void FailMissing(const Model& model, const std::map<std::string, Tensor>& given) {
  std::string missing;
  for (const Ports::Port& input : model.inputs) {
    if (given.contains(input.name)) continue;
    missing += fmt::format("{}{} ({} {})", missing.empty() ? "" : ", ", input.name, input.dtype,
                           input.shape);
  }
  Fail(kMissingFeed, "the model needs a --feed NAME=FILE.npy for {}", missing);
}

}  // namespace

std::map<std::string, Tensor> ReadFeeds(const std::vector<std::string>& arguments) {
  std::map<std::string, Tensor> feeds;
  for (const std::string& argument : arguments) {
    const size_t equals = argument.find('=');
    Require(equals != std::string::npos, kBadRequest, "--feed takes NAME=FILE.npy, got '{}'",
            argument);
    const std::string name = argument.substr(0, equals);
    Require(feeds.emplace(name, ReadNpy(argument.substr(equals + 1))).second, kBadRequest,
            "input '{}' is fed twice", name);
  }
  return feeds;
}

Model Import(Session& session, const RunArguments& arguments) {
  return session.ImportModel(arguments.model, ImportOptions{.outputs = arguments.fetches,
                                                            .signature = arguments.signature});
}

Session OpenBriefSession(const std::string& target) {
  // Ctrl-C leaves the session to its lease, so a shared daemon should not hold the model for long.
  return Session::Connect(target, {.lease = std::chrono::seconds(30)});
}

Results ExecuteModel(Session& session, const Model& model,
                     const std::map<std::string, Tensor>& given, const Request& request) {
  try {
    return session.Execute(request);
  } catch (const Error& error) {
    if (error.Is(kMissingFeed)) FailMissing(model, given);
    throw;
  }
}

void RunModel(const std::string& target, const RunArguments& arguments) {
  const std::map<std::string, Tensor> values = ReadFeeds(arguments.feeds);
  Session session = OpenBriefSession(target);
  const Model model = Import(session, arguments);
  Feeds feeds;
  for (const auto& [name, value] : values) feeds.emplace_back(model.inputs[name], value);
  std::vector<std::string> files;
  std::vector<Output> fetches;
  for (const auto& [file, tensor] : OutputsByFile(session, model)) {
    files.push_back(file);
    fetches.push_back(tensor);
  }
  const std::vector<Tensor> results =
      ExecuteModel(session, model, values, {.feeds = feeds, .fetch = fetches}).values;

  fs::create_directories(arguments.out);
  std::vector<std::vector<std::string>> rows;
  for (size_t i = 0; i < results.size(); ++i) {
    const fs::path path = fs::path(arguments.out) / files[i];
    WriteNpy(path, results[i]);
    rows.push_back({path, std::string(ToString(results[i].dtype())), ToString(results[i].shape())});
  }
  PrintTable(rows);
}

void DescribeModel(const std::string& target, const RunArguments& arguments) {
  Session session = OpenBriefSession(target);
  const Model model = Import(session, arguments);
  std::vector<std::vector<std::string>> rows;
  for (const auto& [role, ports] :
       {std::pair("input", &model.inputs), {"output", &model.outputs}}) {
    for (const Ports::Port& port : *ports) {
      rows.push_back({role, port.name, std::string(ToString(port.dtype)), ToString(port.shape)});
    }
  }
  rows.push_back({"weights", FormatBytes(session.stats().memory_bytes)});
  PrintTable(rows);
}

}  // namespace graphd::cli
