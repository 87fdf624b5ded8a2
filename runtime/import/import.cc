#include "runtime/import/import.h"

#include <absl/strings/str_join.h>

#include "runtime/import/onnx/import.h"
#include "runtime/import/tensorflow/models/import.h"
#include "runtime/import/tensorflow/models/model_file.h"

namespace graphd::runtime {
namespace {

void KeepOutputs(const std::vector<std::string>& chosen, Model& model) {
  const std::vector<std::string> names = std::exchange(model.output_names, chosen);
  const Endpoints results = std::exchange(model.function.results, {});
  for (const std::string& name : chosen) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      Fail(kUnknownNode, "the model has no '{}' among {}", name, absl::StrJoin(names, ", "));
    }
    model.function.results.push_back(results[found - names.begin()]);
  }
}

}  // namespace

Model ImportModel(Tensor file, const ImportOptions& options, const FileSource& other_files,
                  const kernels::Workspace& workspace) {
  if (tf_import::IsModelFile(file)) {
    return tf_import::Import(std::move(file), options, other_files, workspace);
  }
  Model model = ImportOnnx(std::move(file), other_files, workspace);
  Require(options.signature.empty(), kBadRequest, "only a SavedModel has signatures");
  if (!options.outputs.empty()) KeepOutputs(options.outputs, model);
  return model;
}

}  // namespace graphd::runtime
