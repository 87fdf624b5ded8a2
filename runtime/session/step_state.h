#pragma once

#include <map>
#include <string>

#include "runtime/graph/step_services.h"
#include "runtime/kernels/workspace.h"
#include "runtime/session/handle_store.h"
#include "runtime/session/variable_store.h"

namespace graphd::runtime {

// The session as the ops of one run see it. Tensors that they keep wait here until a fetch carries
// their handle out, and are dropped with the run otherwise.
class StepState : public SessionState {
 public:
  StepState(HandleStore& handles, VariableStore& variables, const Account& account)
      : handles_(handles), variables_(variables), workspace_(account) {}

  // Moves into the store the kept tensors whose handles are among the strings of `fetched`.
  void CommitCarriedBy(const Tensor& fetched);

  std::string KeepTensor(Tensor tensor) override;
  Tensor FindTensor(std::string_view handle) override;
  void DeleteTensor(std::string_view handle) override;
  std::shared_ptr<Variable> FindVariable(std::string_view name, const TensorType& type) override {
    return variables_.Find(name, type);
  }
  uint64_t AdvanceRandom(std::string_view stream, uint64_t count) override {
    return variables_.AdvanceRandom(stream, count);
  }
  uint64_t random_seed() const override { return variables_.random_seed(); }

 private:
  struct Kept {
    HandleStore::Reservation reservation;
    Tensor tensor;
  };

  HandleStore& handles_;
  VariableStore& variables_;
  const kernels::Workspace workspace_;
  std::map<std::string, Kept, std::less<>> kept_;
};

}  // namespace graphd::runtime
