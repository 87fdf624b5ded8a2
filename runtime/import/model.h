#pragma once

#include <functional>
#include <string>
#include <vector>

#include "runtime/graph/node.h"

namespace graphd::runtime {

// A model file, translated.
struct Model {
  // Its parameters and results are the model's inputs and outputs, in the file's order.
  Function function;
  std::vector<std::string> input_names;
  std::vector<std::string> output_names;
};

struct ImportOptions {
  std::string name;                  // The model's, which no other in the session has.
  std::vector<std::string> outputs;  // None means the model's own.
  std::string signature;             // Of a SavedModel.
};

// Supplies, as a uint8 vector, a file that a model refers to. The client sends it: the daemon
// opens no file that a model names. An importer asks for each path once.
using FileSource = std::function<Tensor(const std::string& path)>;

}  // namespace graphd::runtime
