#include "runtime/kernels/elementwise/stages.h"

#include <algorithm>
#include <utility>

namespace graphd::kernels {
namespace {

constexpr int64_t kFewestElementsToChain = 512;
constexpr int64_t kFewestElementsToPrefetch = 1 << 16;

}  // namespace

Stages::Stages(const Formula& formula, std::span<const int> steps, int64_t elements,
               std::span<const Stream> streams)
    : formula_(formula), steps_(steps) {
  if (elements < kFewestElementsToChain) return;
  if (elements < kFewestElementsToPrefetch) streams = {};
  absl::InlinedVector<int, 64> uses(formula.first_step() + formula.steps().size());
  for (const int step : steps) {
    for (const int term : StepAt(step).operands) ++uses[term];
  }
  while (!steps.empty()) {
    const size_t size = SizeOf(StepAt(steps[0]).dtype);
    const auto breaks_chain = [&](int step) {
      return StepAt(step).loop.links[0] == nullptr || SizeOf(StepAt(step).dtype) != size;
    };
    const size_t length = std::ranges::find_if(steps, breaks_chain) - steps.begin();
    stages_.push_back({steps.first(std::max<size_t>(length, 1))});
    if (length > 1) AddChain(steps.first(length), uses, std::exchange(streams, {}));
    steps = steps.subspan(stages_.back().steps.size());
  }
}

// The registers hold one term at a time. It is stored unless only the next link reads it.
void Stages::AddChain(std::span<const int> steps, std::span<const int> uses,
                      std::span<const Stream> streams) {
  const DType dtype = StepAt(steps[0]).dtype;
  const ChainParts parts = FindChainParts(dtype);
  Stage& stage = stages_.back();
  stage.first_link = static_cast<int>(links_.size());
  stage.element_bytes = static_cast<int64_t>(SizeOf(dtype));
  run_chain_ = parts.run;
  granule_ = std::max(granule_, parts.block_bytes / stage.element_bytes);

  for (const auto& [term, element_bytes] : streams) {
    if (element_bytes == stage.element_bytes) links_.push_back({parts.prefetch, term});
  }
  int held = -1;
  for (const int step : steps) {
    const auto& operands = StepAt(step).operands;
    const bool goes_on = operands.front() == held || operands.back() == held;
    if (held >= 0 && uses[held] > (goes_on ? 1 : 0)) links_.push_back({parts.store, held});
    if (!goes_on) links_.push_back({parts.load, held = operands.front()});
    const auto& links = StepAt(step).loop.links;
    links_.push_back(held == operands.front() ? Link{links[0], operands.back()}
                                              : Link{links[1], operands.front()});
    held = formula_.first_step() + step;
  }
  links_.push_back({parts.finish, held});
}

void Stages::Run(const Operand* terms, int64_t count) const {
  if (run_chain_ == nullptr || count < granule_) return RunLoops(steps_, terms, count);
  for (const Stage& stage : stages_) {
    if (stage.first_link < 0) {
      RunLoops(stage.steps, terms, count);
    } else {
      run_chain_(&links_[stage.first_link], terms, count * stage.element_bytes);
    }
  }
}

void Stages::RunLoops(std::span<const int> steps, const Operand* terms, int64_t count) const {
  for (const int index : steps) {
    const Formula::Step& step = StepAt(index);
    MapRun run{.output = const_cast<void*>(terms[formula_.first_step() + index].data),
               .count = count};
    for (size_t i = 0; i < step.operands.size(); ++i) {
      run.inputs[i] = terms[step.operands[i]].data;
      run.repeats[i] = terms[step.operands[i]].repeats;
    }
    step.loop.run(run);
  }
}

}  // namespace graphd::kernels
