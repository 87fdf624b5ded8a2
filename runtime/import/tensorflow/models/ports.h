#pragma once

#include <string>
#include <vector>

#include "runtime/import/model.h"
#include "runtime/import/tensorflow/models/model_file.h"
#include "runtime/import/tensorflow/source_graph.h"

namespace graphd::runtime::tf_import {

// A model's inputs or outputs: what it calls each, and the tensor behind that.
struct Ports {
  std::vector<std::string> names;
  std::vector<std::string> tensors;

  void Add(const std::string& name, const std::string& tensor) {
    names.push_back(name);
    tensors.push_back(tensor);
  }
};

struct Interface {
  Ports inputs;
  Ports outputs;
};

// From a signature; without one, from the placeholders to what nothing consumes.
Interface ChooseInterface(const ModelFile& file, const SourceGraph& graph,
                          const ImportOptions& options);

}  // namespace graphd::runtime::tf_import
