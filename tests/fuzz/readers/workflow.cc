// Reads a workflow, resolves its references and checks its nodes, as graphctl does before it runs
// any. A last line "#KEY=VALUE KEY=VALUE" stands for --feed.

#include <absl/strings/str_split.h>

#include <algorithm>

#include "client/workflow/engine/checker.h"
#include "client/workflow/engine/entries.h"
#include "client/workflow/file/workflow_file.h"
#include "client/workflow/nodes/op_catalogue.h"
#include "graphd/npy.h"
#include "tests/fuzz/support/findings.h"

namespace graphd::workflow {
namespace {

// The files that a workflow can name lie in the scratch folder, since its text has no slash.
std::string WithoutSlashes(std::string text) {
  char last = 0;
  for (char& c : text) {
    if (c == '/' || (last == '\\' && (c == 'x' || c == 'u' || c == 'U'))) c = '_';
    if (c != 0) last = c;  // Zeros lie between the characters of UTF-16.
  }
  return text;
}

void MakeFilesToReferTo() {
  fuzz::ScratchFile("in.xyz", "2\nLattice=\"9 0 0 0 9 0 0 0 9\"\nAr 0 0 0\nNe 0 0 3\n");
  fuzz::ScratchFile("other.yaml", "a: [1, 2]\nb: ${placeholders.b}\nc: ${yaml:flow.yaml}\n");
  WriteNpy(fuzz::ScratchFolder() / "x.npy", Tensor::Of<float>({2}, {1, 2}));
}

std::map<std::string, OpSignature> SomeOps() {
  std::map<std::string, OpSignature::Attribute> attributes;
  for (const char* kind : {"int", "float", "bool", "string", "type", "shape", "tensor", "function",
                           "list(int)", "list(float)", "list(string)"}) {
    attributes[kind] = {kind, false};
  }
  const OpSignature binary{{{false, true}, {false, true}}, {"output"}, attributes};
  return {{"Add", binary},
          {"Mul", binary},
          {"MatMul", binary},
          {"Cast", {{{}}, {"output"}, {{"DstT", {"type", true}}}}},
          {"Split", {{{}, {}}, {"output..."}, {{"num_split", {"int", true}}}}},
          {"ConcatV2", {{{true, true}, {}}, {"output"}}}};
}

// Checking one of these takes a daemon.
bool ImportsAModel(const Setting& file) {
  const Setting operations = file.Get("operations");
  return std::ranges::any_of(operations.items, [](const Setting& node) {
    return node.form == Setting::Form::kMap &&
           (node.Get("type").text == "model" || node.Get("template").Get("type").text == "model");
  });
}

void Check(const std::string& text) {
  Names feeds;
  if (const size_t last = text.rfind("\n#"); last != std::string::npos) {
    feeds = absl::StrSplit(text.substr(last + 2), absl::ByAnyChar(" \n"), absl::SkipEmpty());
  }
  const Setting file = ReadWorkflowFile(fuzz::ScratchFile("flow.yaml", text).filename(), feeds);
  ToJson(file);
  std::vector<Setting> roots;
  for (const Entry& entry : ReadEntries(file)) roots.push_back(entry.operation);
  if (ImportsAModel(file)) return;
  Services services("unix:no-daemon", 1, /*dry_run=*/true);
  services.daemon.Once("ops", SomeOps);
  Checker(file, roots, services).CheckAll();
}

}  // namespace
}  // namespace graphd::workflow

extern "C" int LLVMFuzzerInitialize(int*, char***) {
  graphd::workflow::MakeFilesToReferTo();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace graphd;
  const fuzz::HangWatch watch;
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(fuzz::ScratchFolder());
  fuzz::Attempt([&] { workflow::Check(workflow::WithoutSlashes({data, size})); });
  std::filesystem::current_path(before);
  return 0;
}
