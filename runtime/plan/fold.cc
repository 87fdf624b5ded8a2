#include "runtime/plan/fold.h"

#include <algorithm>

#include "runtime/graph/inference.h"
#include "runtime/kernels/movement/copy.h"

namespace graphd::runtime {
namespace {

// A plan holds what it folds, so a large Fill is better made at each run.
constexpr int64_t kMaxGrowth = 1 << 14;
constexpr int64_t kFreeElements = 1 << 23;
// Enough to dequantise weights and scale them, with casts in between.
constexpr int64_t kCopiesOfEachConstant = 8;
// Shapes are always folded, since inference builds on them.
constexpr int64_t kShapeElements = 2 * kMaxRank;

}  // namespace

Folder::Folder(const PlanOptions& options) : options_(options), elements_left_(kFreeElements) {}

std::optional<std::vector<Tensor>> Folder::Fold(const Node& node) {
  int64_t max_elements = kMaxGrowth;
  for (const Endpoint input : node.inputs) {
    const Tensor* value = input.constant();
    if (value == nullptr) continue;
    max_elements += value->size();
    if (IsNew(*value)) elements_left_ += kCopiesOfEachConstant * value->size();
  }
  max_elements = std::min(max_elements, std::max(elements_left_, kShapeElements));
  std::optional<std::vector<Tensor>> values = Evaluate(node, max_elements, options_.workspace);
  if (!values) return std::nullopt;
  for (Tensor& value : *values) {
    // Transposed weights stay a view, which GEMM packs as it is.
    if (value.size() <= kMaxGrowth) value = kernels::Dense(value, options_.workspace);
    value = options_.constants.Intern(std::move(value));
    if (IsNew(value)) elements_left_ -= value.size();
  }
  return values;
}

}  // namespace graphd::runtime
