// Structures into and out of a workflow.

#include "client/workflow/nodes/structures.h"

#include "client/workflow/atoms/selection.h"
#include "client/workflow/atoms/xyz.h"
#include "client/workflow/base/text.h"
#include "client/workflow/dynamics/potential.h"
#include "client/workflow/engine/declaration.h"
#include "client/workflow/engine/pass.h"

namespace graphd::workflow {
namespace {

const Names kOtherFormats = {".cif", ".traj", ".vasp", ".pdb", ".xsd", ".db",
                             ".gz",  ".data", ".lmp",  ".xtd", ".arc"};

// Keeps the chosen frames of each source in one file of the node's folder, and passes them on.
Outcome Collect(Task& task, const Structures& sources, const FrameSlice& slice, const char* file,
                Digits digits) {
  const auto chosen = std::make_shared<std::vector<Structure>>();
  for (const Frames& source : sources)
    std::ranges::move(slice.Of(source()), std::back_inserter(*chosen));
  Require(!chosen->empty(), kBadValue, "the index leaves no structure");
  std::string text;
  for (const Structure& structure : *chosen) text += FormatXyz(structure, digits);
  Outcome outcome = task.Cached(Digest(text), [&] {
    WriteFile(task.folder() / file, text);
    return Counted(chosen->size(), "structure");
  });
  outcome.values = {Structures{[chosen] { return *chosen; }}};
  // The structures are known even to a dry run, which can therefore tell what follows from them.
  if (outcome.status == Status::kWouldRun) outcome.note = Counted(chosen->size(), "structure");
  return outcome;
}

Action ReadStructures(Declaration& node) {
  const Setting& settings = node.settings();
  const Setting* format = settings.Find("format");
  if (format != nullptr && format->Text() != "xyz" && format->text != "extxyz") {
    node.Unavailable(*format, fmt::format("graphd reads xyz and extxyz, not '{}'", format->text));
  }
  const FrameSlice slice(settings.Get("index", ":"));
  const Setting* types = settings.Find("type_list");
  const std::vector<const Element*> numbered =
      types != nullptr ? ReadElements(*types) : std::vector<const Element*>();
  Structures sources;
  for (const Setting& name : node["fname"].Items()) {
    const fs::path file = node.File(name);
    if (format == nullptr && std::ranges::count(kOtherFormats, file.extension().string()) > 0) {
      node.Unavailable(name, fmt::format("graphd reads XYZ, not {}; `ase convert` makes it",
                                         file.extension().string()));
    }
    if (!node.needed()) continue;
    sources.push_back(
        [frames = At(name, [&] { return slice.Of(ReadXyz(file, numbered)); })] { return frames; });
  }
  node.AddPort("output", kStructures);
  return [=](Task& task) {
    return Collect(task, sources, FrameSlice(":"), "structures.xyz", Digits::kExact);
  };
}

Action Extract(Declaration& node) {
  const Reference input =
      node.Input(node[node.settings().Find("workers") ? "workers" : "compute"], kStructures);
  const FrameSlice slice(node.settings().Get("index", ":"));
  node.AddPort("output", kStructures);
  return [=](Task& task) {
    return Collect(task, task.Input<Structures>(input), slice, "frames.xyz",
                   Digits::kTwelveDecimals);
  };
}

const RegisterNodeTypes kTypes{
    {.name = "read_stru",
     .keys = {"fname", "format", "index", "type_list"},
     .prepare = ReadStructures},
    {.name = "extract", .keys = {"compute", "workers", "index"}, .prepare = Extract},
};

}  // namespace

Frames FramesOfFile(const fs::path& path) {
  return [path] { return ReadXyz(path); };
}

}  // namespace graphd::workflow
