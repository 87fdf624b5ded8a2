#pragma once

#include <optional>
#include <span>

#include "runtime/graph/node.h"

namespace graphd::runtime {

// What a shape rule sees. While a graph is built, ranks, dimensions and values may be unknown, and
// the rule says as much as it can. When the node runs, all of them are known.
class InferContext {
 public:
  using Types = absl::InlinedVector<TensorType, 1>;

  // Without `tensors`, the inputs are as the graph knows them.
  InferContext(const Node& node, Types& outputs, std::span<const Tensor> tensors = {})
      : node_(node), outputs_(outputs), tensors_(tensors) {
    outputs_.clear();
  }

  template <class T>
  const T& attr(const Attr<T>& spec) const {
    return node_.attr(spec);
  }

  int num_inputs() const { return static_cast<int>(node_.inputs.size()); }
  // The type as the graph knows it, even while the node runs.
  const TensorType& declared(int input) const { return node_.inputs[input].type(); }
  DType dtype(int input) const { return declared(input).dtype; }
  const Shape& shape(int input) const {
    return tensors_.empty() ? declared(input).shape : tensors_[input].shape();
  }
  // The input's shape, given a rank if it had none. Fails if it has another rank.
  Shape ShapeOfRank(int input, int rank) const;
  // Fails if the input is known to have a lower rank.
  void RequireRankAtLeast(int input, int rank) const;

  // A dense tensor, or null if the value is not known yet. Not for kStrided inputs.
  const Tensor* value(int input);
  // The elements of an int32 or int64 input, if known.
  std::optional<Dims> ints(int input);
  // The same for an input that must have exactly one element.
  std::optional<int64_t> integer(int input);

  // Call once for each output, in order. Dimensions that depend on the data stay unknown.
  void AddOutput(DType dtype, Shape shape);
  void AddOutput(TensorType type);

  bool missed_a_value() const { return missed_a_value_; }

 private:
  std::string_view ArgName(int input) const;

  const Node& node_;
  Types& outputs_;
  const std::span<const Tensor> tensors_;
  bool missed_a_value_ = false;
};

// The rule of every op whose one output is like its first input.
void LikeFirstInput(InferContext& context);

}  // namespace graphd::runtime
