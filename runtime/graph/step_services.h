#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/graph/node.h"

namespace graphd::runtime {

class Variable;

// The state of a session, as one step may use it.
class SessionState {
 public:
  virtual ~SessionState() = default;

  // Returns a new handle, which lasts only if the step succeeds and one of its fetches carries it.
  virtual std::string KeepTensor(Tensor tensor) = 0;
  virtual Tensor FindTensor(std::string_view handle) = 0;
  virtual void DeleteTensor(std::string_view handle) = 0;

  // Creates the variable, without a value, on first use.
  virtual std::shared_ptr<Variable> FindVariable(std::string_view name, const TensorType& type) = 0;

  // Takes `count` positions of the random stream called `stream`, and returns the first.
  virtual uint64_t AdvanceRandom(std::string_view stream, uint64_t count) = 0;
  // The seed of nodes that bring none: random, and fixed for the session.
  virtual uint64_t random_seed() const = 0;

  // The absolute path of the one folder in which ops may touch files; empty if there is none.
  virtual const std::string& data_dir() const = 0;
};

// A function that is ready to be called, any number of times, by one thread.
class Callable {
 public:
  virtual ~Callable() = default;
  // Replaces the arguments in `values` with the results.
  virtual void Call(std::vector<Tensor>& values) = 0;
};

// All that a kernel can reach beyond its tensors.
class StepServices {
 public:
  virtual ~StepServices() = default;
  virtual SessionState& session() = 0;
  // `function` is an attribute of the running node.
  virtual std::unique_ptr<Callable> Prepare(const Function& function) = 0;
};

}  // namespace graphd::runtime
