#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "runtime/exec/partial_execution.h"
#include "runtime/session/request.h"
#include "runtime/session/step_state.h"

namespace graphd::runtime {

// An open partial run: what was declared for it, and how far it has come.
class PartialRun {
 public:
  PartialRun(const Signature& signature, std::shared_ptr<const Plan> plan, StepState state,
             const Account& bookkeeping);

  // Steps take turns. Held for all of the calls below.
  std::unique_lock<std::timed_mutex> Lock(Cancellation& cancellation);

  // Checks a step against the setup and the earlier steps, and changes nothing.
  PartialExecution::Turn Prepare(const StepRequest& request, std::vector<Tensor> feeds) const;
  // Once every fetch is taken, this also runs the targets that no step asked for.
  std::vector<Tensor> Run(PartialExecution::Turn turn, Environment& environment);

  // Whether a step has left nothing to feed or fetch, or a node has failed.
  bool over() const { return over_; }
  bool stateful() const { return execution_.plan().stateful; }
  StepState& state() { return state_; }

 private:
  // The feeds, the fetches or the targets of the setup.
  class Declared {
   public:
    Declared(const std::vector<std::string>& names, std::string_view role,
             std::string_view used_as);
    // Fails unless each of `names` was declared, is unused and comes once.
    std::vector<int> Positions(const std::vector<std::string_view>& names) const;
    void Use(int position);
    bool all_used() const { return unused_ == 0; }

   private:
    absl::flat_hash_map<std::string, int> positions_;
    std::vector<bool> used_;
    size_t unused_;
    std::string_view role_;
    std::string_view used_as_;
  };

  std::timed_mutex mutex_;
  Declared feeds_;
  Declared fetches_;
  Declared targets_;
  StepState state_;
  PartialExecution execution_;
  Charge charge_;
  bool over_ = false;
};

}  // namespace graphd::runtime
