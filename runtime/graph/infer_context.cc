#include "runtime/graph/infer_context.h"

namespace graphd::runtime {
namespace {

constexpr size_t kMaxOutputs = 1 << 16;

}  // namespace

Shape InferContext::ShapeOfRank(int input, int rank) const {
  const Shape& given = shape(input);
  if (!given.has_rank()) return Shape::OfRank(rank);
  if (given.rank() != rank) {
    Fail(kShapeMismatch, "input '{}' must have rank {}, got shape {}", ArgName(input), rank, given);
  }
  return given;
}

void InferContext::RequireRankAtLeast(int input, int rank) const {
  const Shape& given = shape(input);
  if (given.has_rank() && given.rank() < rank) {
    Fail(kShapeMismatch, "input '{}' must have rank {} or more, got shape {}", ArgName(input), rank,
         given);
  }
}

const Tensor* InferContext::value(int input) {
  if (!tensors_.empty()) return &tensors_[input];
  const Tensor* known = node_.inputs[input].constant();
  if (known != nullptr && known->dense()) return known;
  missed_a_value_ = true;
  return nullptr;
}

std::optional<Dims> InferContext::ints(int input) {
  const Tensor* known = value(input);
  if (known == nullptr) return std::nullopt;
  // These are shapes, axes and sizes of parts; a copy of anything larger would go unaccounted.
  if (known->size() > static_cast<int64_t>(kMaxOutputs)) {
    Fail(kBadSize, "input '{}' is too long at {} elements", ArgName(input), known->size());
  }
  return known->ToInts();
}

std::optional<int64_t> InferContext::integer(int input) {
  const int64_t size = shape(input).num_elements();
  if (size != 1 && size != kUnknownDim) {
    Fail(kShapeMismatch, "input '{}' must be a scalar, got shape {}", ArgName(input), shape(input));
  }
  const std::optional<Dims> known = ints(input);
  return known ? std::optional(known->front()) : std::nullopt;
}

void InferContext::AddOutput(DType dtype, Shape shape) { AddOutput({dtype, std::move(shape)}); }

void InferContext::AddOutput(TensorType type) {
  Require(outputs_.size() < kMaxOutputs, kLimitExceeded, "a node has at most {} outputs",
          kMaxOutputs);
  type.shape.Validate();
  outputs_.push_back(std::move(type));
}

std::string_view InferContext::ArgName(int input) const {
  return node_.op->ArgAt(input, num_inputs()).name;
}

void LikeFirstInput(InferContext& context) {
  context.AddOutput({context.dtype(0), context.shape(0), context.declared(0).held});
}

}  // namespace graphd::runtime
