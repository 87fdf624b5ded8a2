// Ops on sequences of tensors.

#include "runtime/import/onnx/converters.h"
#include "runtime/import/onnx/idioms.h"
#include "runtime/import/onnx/scope.h"
#include "runtime/import/onnx/subgraph.h"
#include "runtime/import/onnx/tensors.h"

namespace graphd::runtime::onnx_import {
namespace {

// A longer sequence is left to the run, since each op on it copies its items.
constexpr int64_t kMostStaticItems = 256;

// A list, with what is known of it.
class Sequence {
 public:
  Sequence(Sequences& all, Value list) : all_(all), list_(list), elements_(all.Of(list)) {}

  static Sequence Empty(Sequences& all, Builder& builder, DType dtype) {
    const Value open = builder.Int(-1);
    const Value list = builder.Op("EmptyTensorList", {open, open}, {{"element_dtype", dtype}});
    return {all, all.Describe(list, {dtype, std::nullopt, Values()})};
  }

  Value list() const { return list_; }

  Value Length() const {
    Builder& builder = list_.builder();
    return elements_.items ? builder.Int(std::ssize(*elements_.items))
                           : builder.Cast(Apply("TensorListLength", {list_}), DType::kInt64);
  }

  Value At(Value position) const {
    const Value index = IndexOf(position);
    if (const auto known = StaticIndex(index, 0)) return (*elements_.items)[*known];
    return Apply("TensorListGetItem", {list_, index, ElementShape()},
                 {{"element_dtype", elements_.dtype}});
  }

  Value With(Value item, std::optional<Value> position = {}) const {
    const Value index = position ? IndexOf(*position) : Length();
    Elements next = elements_;
    next.Admit({item.dtype(), item.shape()});
    if (const auto known = StaticIndex(index, 1); known && *known < kMostStaticItems) {
      next.items->insert(next.items->begin() + *known, item);
    } else {
      next.items.reset();
    }
    return all_.Describe(Apply("TensorListInsert", {list_, index, item}), std::move(next));
  }

  Value Without(Value position) const {
    return all_.Describe(Apply("TensorListErase", {list_, IndexOf(position)}), all_.TypeOf(list_));
  }

  Value Joined(int64_t axis, bool new_axis) const {
    if (elements_.items && !elements_.items->empty()) {
      return new_axis ? Apply("Pack", *elements_.items, {{"axis", axis}})
                      : Concat(*elements_.items, axis);
    }
    return Apply("TensorListJoin", {list_, ElementShape()},
                 {{"element_dtype", elements_.dtype}, {"axis", axis}, {"new_axis", new_axis}});
  }

 private:
  Value IndexOf(Value position) const { return WrapNegative(AsScalar(position), Length()); }

  // An index that is known, and lies among the items or up to `beyond` past them.
  std::optional<int64_t> StaticIndex(Value index, int64_t beyond) const {
    const auto known = KnownInts(index);
    if (!known || !elements_.items) return std::nullopt;
    const int64_t at = known->front();
    return at >= 0 && at < std::ssize(*elements_.items) + beyond ? std::optional(at) : std::nullopt;
  }

  Value ElementShape() const {
    const Shape shape = elements_.shape.value_or(Shape::UnknownRank());
    Builder& builder = list_.builder();
    return shape.has_rank() ? builder.Ints({shape.begin(), shape.end()}) : builder.Int(-1);
  }

  Sequences& all_;
  Value list_;
  Elements elements_;
};

Sequence InputSequence(OnnxNode& node) { return {node.scope().sequences(), node.input(0)}; }

Values SequenceEmpty(OnnxNode& node) {
  const DType dtype = ElementType(node.Int("dtype", 1));
  return {Sequence::Empty(node.scope().sequences(), node.builder(), dtype).list()};
}

Values SequenceConstruct(OnnxNode& node) {
  Sequences& all = node.scope().sequences();
  Value list = Sequence::Empty(all, node.builder(), node.input(0).dtype()).list();
  for (const Value item : node.inputs()) list = Sequence(all, list).With(item);
  return {list};
}

Values SequenceInsert(OnnxNode& node) {
  return {InputSequence(node).With(node.input(1), node.optional_input(2))};
}

Values SequenceErase(OnnxNode& node) {
  return {InputSequence(node).Without(node.optional_input(1).value_or(node.builder().Int(-1)))};
}

Values SequenceAt(OnnxNode& node) { return {InputSequence(node).At(node.input(1))}; }

Values SequenceLength(OnnxNode& node) { return {InputSequence(node).Length()}; }

Values ConcatFromSequence(OnnxNode& node) {
  return {InputSequence(node).Joined(node.Int("axis"), node.Flag("new_axis"))};
}

// One size stands for as many parts as fit, of which the last may be shorter.
Value PartSizes(Value split, Value dim) {
  if (RankOf(split) > 0) return split;
  return Apply("Minimum", {Apply("Range", {dim, dim.builder().Int(0), -split}), split});
}

Values SplitToSequence(OnnxNode& node) {
  Builder& builder = node.builder();
  const Value data = node.input(0);
  const int64_t axis = NormalizeAxis(node.Int("axis", 0), RankOf(data));
  const std::optional<Value> split = node.optional_input(1);
  const bool drops_axis = !node.Flag("keepdims", true) && !split;
  const Value sizes =
      PartSizes(builder.Cast(split.value_or(builder.Int(1)), DType::kInt64), DimOf(data, axis));

  Dims dims = data.shape().dims();
  dims[axis] = split ? kUnknownDim : 1;
  if (drops_axis) dims.erase(dims.begin() + axis);
  Elements elements{data.dtype(), Shape(std::move(dims))};
  if (const int64_t count = sizes.shape()[0]; count > 0 && count <= kMostStaticItems) {
    elements.items =
        drops_axis
            ? builder.MultiOp("Unpack", {data}, {{"num", count}, {"axis", axis}})
            : builder.MultiOp("SplitV", {data, sizes, builder.Int(axis)}, {{"num_split", count}});
  }
  const Value list =
      node.Op("TensorListCut", {data, sizes}, {{"axis", axis}, {"new_axis", drops_axis}});
  return {node.scope().sequences().Describe(list, std::move(elements))};
}

// The body is translated once beforehand, for the types of the sequences that it fills.
Values SequenceMap(OnnxNode& node) {
  Sequences& all = node.scope().sequences();
  const Values inputs = node.inputs();
  const auto map = [&](Subgraph& body, Value index) {
    Values arguments;
    for (const Value input : inputs) {
      const Value inner = body.Capture(input);
      arguments.push_back(Sequences::Is(inner) ? Sequence(all, inner).At(index) : inner);
    }
    return body.Translate(node.Graph("body"), arguments);
  };
  Values captured;
  Subgraph trial(node, "body", captured);
  Values lists;
  for (const Value result : map(trial, trial.AddParameter(DType::kInt64, {}))) {
    lists.push_back(Sequence::Empty(all, node.builder(), result.dtype()).list());
  }
  const auto append = [&](Subgraph& body, Value index, const Values& state) {
    Round round{.state = map(body, index)};
    for (size_t i = 0; i < state.size(); ++i) {
      round.state[i] = Sequence(all, state[i]).With(round.state[i]);
    }
    return round;
  };
  return Repeat(node, InputSequence(node).Length(), lists, append).state;
}

}  // namespace

std::vector<Converter> SequenceConverters() {
  return {
      {"ConcatFromSequence", ConcatFromSequence}, {"SequenceAt", SequenceAt},
      {"SequenceConstruct", SequenceConstruct},   {"SequenceEmpty", SequenceEmpty},
      {"SequenceErase", SequenceErase},           {"SequenceInsert", SequenceInsert},
      {"SequenceLength", SequenceLength},         {"SequenceMap", SequenceMap},
      {"SplitToSequence", SplitToSequence},
  };
}

}  // namespace graphd::runtime::onnx_import
