#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/session/session.h"

namespace graphd::runtime {

inline constexpr Reason kUnknownModel{"UNKNOWN_MODEL", Code::kNotFound};

// What a graph calls the parts of a model that it has imported.
struct ModelNames {
  struct Port {
    std::string name;  // As in the model's file.
    std::string tensor;
  };

  std::string function;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
};

// A model that the daemon loaded once, and the base of the sessions that are made from it.
class SharedModel {
 public:
  // `holder` has imported the model. It pays for the weights and all their forms, and no client
  // ever reaches it, so its graph stays as it is.
  SharedModel(std::unique_ptr<Session> holder, ModelNames names, std::string fingerprint);

  Session& holder() const { return *holder_; }
  const ModelNames& names() const { return names_; }
  // Of the files that it was loaded from.
  const std::string& fingerprint() const { return fingerprint_; }

 private:
  const std::unique_ptr<Session> holder_;
  const ModelNames names_;
  const std::string fingerprint_;
  // Keeps the folded constants in the holder's pool, where the plans of sessions find them.
  const std::shared_ptr<const Plan> whole_plan_;
};

}  // namespace graphd::runtime
