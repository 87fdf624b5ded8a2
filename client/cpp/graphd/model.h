#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "graphd/output.h"

namespace graphd {

// The inputs or the outputs of a model, in the order of its file.
class Ports {
 public:
  struct Port {
    std::string name;
    Output tensor;
    DType dtype;
    Shape shape;
  };

  explicit Ports(std::vector<Port> ports = {}) : ports_(std::move(ports)) {}

  // Fails, listing the names that there are, on any other.
  const Output& operator[](std::string_view name) const;
  auto begin() const { return ports_.begin(); }
  auto end() const { return ports_.end(); }
  size_t size() const { return ports_.size(); }

 private:
  std::vector<Port> ports_;
};

struct ImportOptions {
  std::string device;
  // The model's outputs, if not all of its own. TensorFlow's models may also give any other tensor.
  std::vector<std::string> outputs;
  // Of a SavedModel. By default "serving_default", or the only one.
  std::string signature;
};

// An imported model. Feed its `inputs` and fetch its `outputs`, or call it on other tensors.
struct Model {
  Ports inputs;
  Ports outputs;
  Function function;

  // Another call of the model, which shares its weights. Takes a tensor for each input.
  Ports operator()(const std::map<std::string, Output>& arguments) const;
};

}  // namespace graphd
