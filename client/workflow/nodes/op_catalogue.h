#pragma once

#include "client/workflow/engine/services.h"
#include "client/workflow/file/setting.h"

namespace graphd::workflow {

// An op, as the daemon lists it.
struct OpSignature {
  struct Input {
    bool is_list;
    bool same_type;  // As the op's other inputs that have this.
  };
  struct Attribute {
    std::string kind;
    bool required;
  };

  // The declaration of input `index` of `count`.
  const Input& InputAt(size_t index, size_t count) const;

  std::vector<Input> inputs;
  Names outputs;  // One that ends in "..." stands for several.
  std::map<std::string, Attribute> attributes;
};

// Fails, suggesting another, on an op that the daemon lacks.
const OpSignature& FindOp(const Setting& name, Daemon& daemon);

}  // namespace graphd::workflow
