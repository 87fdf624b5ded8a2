#include "runtime/plan/fold.h"

#include "runtime/graph/inference.h"
#include "runtime/kernels/movement/copy.h"

namespace graphd::runtime {
namespace {

// A plan holds what it folds, so a large Fill is better made at each run.
constexpr int64_t kMaxGrowth = 1 << 14;

}  // namespace

std::optional<std::vector<Tensor>> Fold(const Node& node, const PlanOptions& options) {
  int64_t max_elements = kMaxGrowth;
  for (const Endpoint input : node.inputs) {
    if (const Tensor* value = input.constant()) max_elements += value->size();
  }
  std::optional<std::vector<Tensor>> values = Evaluate(node, max_elements, options.workspace);
  if (!values) return std::nullopt;
  for (Tensor& value : *values) {
    // Transposed weights stay a view, which GEMM packs as it is.
    if (value.size() <= kMaxGrowth) value = kernels::Dense(value, options.workspace);
    value = options.constants.Intern(std::move(value));
  }
  return values;
}

}  // namespace graphd::runtime
