#include "runtime/plan/plan.h"

#include <algorithm>

#include "runtime/graph/segment.h"
#include "runtime/plan/fusions/fusions.h"
#include "runtime/plan/image_stretches.h"
#include "runtime/plan/layout.h"
#include "runtime/plan/list_products.h"
#include "runtime/plan/lower.h"
#include "runtime/plan/reach.h"
#include "runtime/plan/row_tiles/tile_rows.h"
#include "runtime/plan/small_loops.h"
#include "runtime/plan/split/split.h"

namespace graphd::runtime {
namespace {

using FunctionPlans = decltype(Plan::callees);

void RequireFeeds(const Draft& draft) {
  std::vector<const Node*> unfed;
  for (size_t id = draft.feeds.size(); id < draft.nodes.size(); ++id) {
    if (draft.nodes[id]->Is("Placeholder")) unfed.push_back(draft.nodes[id].get());
  }
  if (unfed.empty()) return;
  const TensorType& type = unfed[0]->outputs[0];
  throw Error(kMissingFeed,
              fmt::format("the run needs a tensor of type {} and shape {} here; feed {}",
                          type.dtype, type.shape, QuotedNames(unfed)))
      .AtNode(unfed[0]->name, "Placeholder");
}

std::shared_ptr<const Plan> PlanFunction(const Function& function, PlanOptions options,
                                         const Placement* placement, FunctionPlans& planned);

void MarkSegments(Plan& plan) {
  const Step* next = nullptr;
  for (auto step = plan.steps.rbegin(); step != plan.steps.rend(); next = &*step++) {
    if (!step->node->Is("_Segment")) continue;
    const bool abreast = next != nullptr && next->segments_abreast > 0 &&
                         next->node->attr(kSegmentWave) == step->node->attr(kSegmentWave);
    step->segments_abreast = 1 + (abreast ? next->segments_abreast : 0);
  }
}

// `planned` holds every function so far, so that one with many callers is planned once.
std::shared_ptr<const Plan> PlanCut(const Cut& cut, const PlanOptions& options,
                                    const Placement* placement, FunctionPlans& planned) {
  auto plan = std::make_shared<Plan>();
  plan->draft = Lower(cut, options);
  RequireFeeds(plan->draft);
  absl::flat_hash_map<const Function*, Placement> of_callees;
  if (placement != nullptr) of_callees = Split(plan->draft, *placement, options);
  for (const Fusion& fusion : Fusions()) {
    options.workspace.CheckCancelled();
    if (options.passes.On(fusion.name)) fusion.apply(plan->draft, options.workspace);
  }
  if (options.passes.On(kSmallLoopPass)) CompileSmallLoops(plan->draft, options);
  if (options.passes.On(kRowTilesPass) && !options.partial)
    TileRows(plan->draft, options.workspace);
  LayOut(*plan, options);
  if (options.passes.On(kBatchPass)) ListProducts(*plan);
  if (options.passes.On(kImagesPass) && !options.partial) MarkImageStretches(*plan);
  if (placement != nullptr) MarkSegments(*plan);

  for (const Step& step : plan->steps) {
    plan->stateful |= step.node->stateful;
    if (step.segments_abreast > 0) continue;  // Its worker plans it.
    for (const Function* callee : step.node->Callees()) {
      if (!planned.contains(callee)) {
        const Placement* inner = of_callees.contains(callee) ? &of_callees.at(callee) : nullptr;
        planned.emplace(callee, PlanFunction(*callee, options, inner, planned));
      }
      plan->callees.emplace(callee, planned.at(callee));
    }
  }
  return plan;
}

// Planning knows more values than the graph did, and may find a fault in a branch never taken.
std::shared_ptr<const Plan> PlanFunction(const Function& function, PlanOptions options,
                                         const Placement* placement, FunctionPlans& planned) {
  options.partial = false;
  try {
    return PlanCut(CutOf(function), options, placement, planned);
  } catch (const Error& error) {
    if (error.code() != Code::kInvalidArgument) throw;
    return std::make_shared<Plan>(Plan{.fault = error});
  }
}

}  // namespace

std::shared_ptr<const Plan> MakePlan(const Cut& cut, const PlanOptions& options,
                                     const Placement* placement) {
  FunctionPlans planned;
  return PlanCut(cut, options, placement, planned);
}

std::string QuotedNames(const std::vector<const Node*>& nodes) {
  constexpr size_t kMostNames = 16;
  std::string text;
  for (size_t i = 0; i < std::min(nodes.size(), kMostNames); ++i) {
    text += fmt::format("{}'{}'", i > 0 ? ", " : "", nodes[i]->name);
  }
  if (nodes.size() > kMostNames) text += fmt::format(" and {} more", nodes.size() - kMostNames);
  return text;
}

}  // namespace graphd::runtime
