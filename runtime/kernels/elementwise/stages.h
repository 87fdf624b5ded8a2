#pragma once

#include <span>

#include "runtime/kernels/elementwise/chain.h"
#include "runtime/kernels/elementwise/formula.h"

namespace graphd::kernels {

// Some steps of a formula, with each stretch of them that can stay in the registers as one chain.
class Stages {
 public:
  // A term that is read from its start to its end. The first chain asks for it ahead of time.
  struct Stream {
    int term;
    int64_t element_bytes;
  };

  // `steps` ascend, and include all that use their results. Chains are made only if there are
  // enough `elements` to pay for that.
  Stages(const Formula& formula, std::span<const int> steps, int64_t elements,
         std::span<const Stream> streams);

  // Run takes only such counts: whole blocks, or less than one.
  int64_t RoundDown(int64_t count) const { return count < granule_ ? count : count & -granule_; }

  // Works out one tile. `terms` says where each term of the formula lies, or is to go.
  void Run(const Operand* terms, int64_t count) const;

 private:
  struct Stage {
    std::span<const int> steps;
    int first_link = -1;  // None for a step that has only its loop.
    int64_t element_bytes = 0;
  };

  const Formula::Step& StepAt(int index) const { return formula_.steps()[index]; }
  void AddChain(std::span<const int> steps, std::span<const int> uses,
                std::span<const Stream> streams);
  void RunLoops(std::span<const int> steps, const Operand* terms, int64_t count) const;

  const Formula& formula_;
  const std::span<const int> steps_;
  absl::InlinedVector<Stage, 8> stages_;
  absl::InlinedVector<Link, 32> links_;
  decltype(ChainParts::run) run_chain_ = nullptr;
  int64_t granule_ = 1;
};

}  // namespace graphd::kernels
