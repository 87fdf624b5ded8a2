#pragma once

#include <memory>
#include <string>

#include "runtime/kernels/products/batcher.h"
#include "runtime/session/variable_store.h"

namespace graphd::runtime {

// What the sessions of one tenant have in common, and share with no other.
struct Tenant {
  const std::string name;
  const Account account;
  const MemoryAccount& daemon_account;
  // The absolute path of the one folder in which its ops may touch files; empty if there is none.
  const std::string data_dir;
  // Those of TensorFlow's sessions, which outlive them.
  const std::shared_ptr<VariableStore> shared_variables =
      std::make_shared<VariableStore>(VariableStore::Shapes::kFree);
  kernels::Batcher batcher;
};

}  // namespace graphd::runtime
