#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "runtime/graph/variable.h"

namespace graphd::runtime {

// What changes from run to run: variables, and the positions of random streams.
// Safe across threads.
class VariableStore {
 public:
  VariableStore();

  // Creates the variable on first use, and after that fails on another type.
  std::shared_ptr<Variable> Find(std::string_view name, const TensorType& type);
  int64_t size() const;

  uint64_t AdvanceRandom(std::string_view stream, uint64_t count);
  uint64_t random_seed() const { return random_seed_; }

 private:
  const uint64_t random_seed_;
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Variable>, std::less<>> variables_;
  std::map<std::string, uint64_t, std::less<>> random_positions_;
};

}  // namespace graphd::runtime
