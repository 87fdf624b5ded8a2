#include "runtime/plan/fusions/fuse_rotary.h"

#include "runtime/plan/fusions/patterns.h"

namespace graphd::runtime {
namespace {

std::optional<Dims> IntsOf(Endpoint value) {
  return value.constant() != nullptr ? std::optional(value.constant()->ToInts()) : std::nullopt;
}

bool IsLastAxis(Endpoint axis, Endpoint tensor) {
  return IntsOf(axis) == Dims{-1} || IntsOf(axis) == Dims{tensor.type().shape.rank() - 1};
}

// Where a StridedSlice begins, if it takes a stretch of the last axis and all of every other.
std::optional<int64_t> StartOnLastAxis(const Node& slice) {
  const auto mask = [&](std::string_view name) { return std::get<int64_t>(slice.AttrNamed(name)); };
  const auto begins = IntsOf(slice.inputs[1]);
  const auto steps = IntsOf(slice.inputs[3]);
  if (!begins || !steps || *steps != Dims(steps->size(), 1)) return std::nullopt;
  if (mask("new_axis_mask") != 0 || mask("shrink_axis_mask") != 0) return std::nullopt;
  const Shape& shape = slice.inputs[0].type().shape;
  const int64_t last = int64_t{1} << begins->size() >> 1;
  const int64_t whole = (mask("begin_mask") & mask("end_mask")) | mask("ellipsis_mask");
  const bool reaches_last =
      std::ssize(*begins) == shape.rank() || (mask("ellipsis_mask") & (last - 1)) != 0;
  if (last == 0 || !reaches_last || (~whole & (last - 1)) != 0 || (whole & last) != 0)
    return std::nullopt;
  if ((mask("begin_mask") & last) != 0) return 0;
  return begins->back() < 0 ? begins->back() + shape.dims().back() : begins->back();
}

// Whether `part` is half number `half` of the last axis of x.
bool IsHalfOf(Endpoint part, Endpoint x, int half) {
  const Shape& shape = x.type().shape;
  const Shape& part_shape = part.type().shape;
  if (shape.rank() == 0 || part_shape.rank() != shape.rank()) return false;
  const int64_t length = part_shape.dims().back();
  if (length <= 0 || 2 * length != shape.dims().back()) return false;
  const Node& node = *part.node;
  if (node.Is("StridedSlice")) return node.inputs[0] == x && StartOnLastAxis(node) == half * length;
  if (node.outputs.size() != 2 || part.index != half) return false;
  if (node.Is("Split")) return node.inputs[1] == x && IsLastAxis(node.inputs[0], x);
  return node.Is("SplitV") && node.inputs[0] == x && IsLastAxis(node.inputs[2], x);
}

bool IsTurned(const Rewriter& rewriter, Endpoint value, Endpoint x) {
  const Node* join = rewriter.SoleProducer(value, "ConcatV2");
  if (join == nullptr || join->inputs.size() != 3 || !IsLastAxis(join->inputs[2], x)) return false;
  const Node* negation = rewriter.SoleProducer(join->inputs[0], "Neg");
  return negation != nullptr && IsHalfOf(negation->inputs[0], x, 1) &&
         IsHalfOf(join->inputs[1], x, 0);
}

}  // namespace

void FuseRotary(Rewriter& rewriter, const Node& last) {
  if (!last.Is("AddV2") || !kFloats.contains(last.outputs[0].dtype)) return;
  const auto inputs = InEitherOrder(&last, [&](Endpoint straight, Endpoint crossed) {
    return InEitherOrder(rewriter.SoleProducer(straight, "Mul"), [&](Endpoint x, Endpoint cosine) {
      return InEitherOrder(
          rewriter.SoleProducer(crossed, "Mul"), [&](Endpoint turned, Endpoint sine) {
            return IsTurned(rewriter, turned, x) ? std::optional(Endpoints{x, cosine, sine})
                                                 : std::nullopt;
          });
    });
  });
  if (inputs) rewriter.Replace("_Rotary", *inputs);
}

}  // namespace graphd::runtime
