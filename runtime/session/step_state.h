#pragma once

#include <map>
#include <string>

#include "runtime/graph/step_services.h"
#include "runtime/kernels/workspace.h"
#include "runtime/session/handle_store.h"
#include "runtime/session/random_streams.h"
#include "runtime/session/variable_store.h"

namespace graphd::runtime {

// Takes the handle out of BEFORE;HANDLE;AFTER, and leaves any other text as it is.
std::string_view BareHandle(std::string_view text);

// The session as the ops of one run see it. Tensors that they keep wait here until a fetch carries
// their handle out, and are dropped with the run otherwise.
class StepState : public SessionState {
 public:
  StepState(HandleStore& handles, VariableStore& variables, RandomStreams& random,
            const std::string& data_dir, const Account& account, const Account& bookkeeping)
      : handles_(handles),
        variables_(variables),
        random_(random),
        data_dir_(data_dir),
        bookkeeping_(bookkeeping),
        workspace_(account) {}

  // Moves into the store the kept tensors whose handles are among the strings of `fetched`.
  void CommitCarriedBy(const Tensor& fetched);

  std::string KeepTensor(Tensor tensor) override;
  Tensor FindTensor(std::string_view text) override;
  void DeleteTensor(std::string_view text) override;
  std::shared_ptr<Variable> FindVariable(std::string_view name, const TensorType& type) override {
    return variables_.Find(name, type, bookkeeping_);
  }
  uint64_t AdvanceRandom(std::string_view stream, uint64_t count) override {
    return random_.Advance(stream, count);
  }
  uint64_t random_seed() const override { return random_.seed(); }
  const std::string& data_dir() const override { return data_dir_; }

 private:
  struct Kept {
    HandleStore::Reservation reservation;
    Tensor tensor;
  };

  HandleStore& handles_;
  VariableStore& variables_;
  RandomStreams& random_;
  const std::string& data_dir_;
  const Account& bookkeeping_;
  const kernels::Workspace workspace_;
  std::map<std::string, Kept, std::less<>> kept_;
};

}  // namespace graphd::runtime
