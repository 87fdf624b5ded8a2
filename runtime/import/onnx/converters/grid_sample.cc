// GridSample, as a weighted sum of gathered pixels.

#include "runtime/import/onnx/converters.h"
#include "runtime/import/onnx/idioms.h"

namespace graphd::runtime::onnx_import {
namespace {

constexpr int kMostAxes = 3;

// For each point of the grid: a position to read, and what it counts for.
struct Tap {
  Value position;
  Value weight;
};

// Keys' cubic kernel with a = -0.75, at distances up to 1 and from 1 to 2.
Value NearWeight(Value distance) { return (distance * 1.25 - 2.25) * distance * distance + 1; }
Value FarWeight(Value distance) { return (distance - 1) * (distance - 2) * (distance - 2) * -0.75; }

class AxisSampler {
 public:
  AxisSampler(OnnxNode& node, Value extent)
      : mode_(node.Choice("mode", {"linear", "bilinear", "nearest", "cubic", "bicubic"})),
        padding_(node.Choice("padding_mode", {"zeros", "border", "reflection"})),
        margin_(node.Flag("align_corners") ? 0 : 0.5),
        last_(extent - 1),
        span_(last_ + 2 * margin_) {}

  // Takes coordinates that run from -1 to 1.
  std::vector<Tap> Taps(Value coordinates) const {
    const Value x = (coordinates + 1) * (span_ * 0.5) - margin_;
    if (mode_ == "nearest") return {Padded(Apply("Round", {x}), ScalarLike(x, 1))};
    const Value left = Apply("Floor", {x});
    const Value t = x - left;
    if (mode_.ends_with("linear")) return {Padded(left, 1 - t), Padded(left + 1, t)};
    return {Padded(left - 1, FarWeight(t + 1)), Padded(left, NearWeight(t)),
            Padded(left + 1, NearWeight(1 - t)), Padded(left + 2, FarWeight(2 - t))};
  }

 private:
  Tap Padded(Value position, Value weight) const {
    if (padding_ == "reflection") {
      const Value period = Apply("Maximum", {span_ * 2, ScalarLike(span_, 1)});
      position =
          span_ - Apply("Abs", {Apply("FloorMod", {position + margin_, period}) - span_}) - margin_;
    }
    const Value inside = Apply("ClipByValue", {position, ZeroLike(position), last_});
    if (padding_ == "zeros") weight = weight * CastLike(Apply("Equal", {inside, position}), weight);
    return {inside.builder().Cast(inside, DType::kInt64), weight};
  }

  const std::string_view mode_;
  const std::string_view padding_;
  const double margin_;  // How far -1 and 1 lie beyond the centres of the outermost pixels.
  const Value last_;
  const Value span_;
};

Values GridSample(OnnxNode& node) {
  const Value x = node.input(0);
  const int rank = RankOf(x);
  Require(rank > 2 && rank <= 2 + kMostAxes && kFloats.contains(x.dtype()), kUnsupported,
          "only floats in 1 to 3 dimensions can be sampled, got {} {}", x.dtype(), x.shape());
  Shape grid_shape = Shape::OfRank(rank);
  grid_shape[rank - 1] = rank - 2;
  const Value grid = CastLike(EnsureShape(node.input(1), grid_shape), x);

  // Positions here count the pixels through the batch.
  std::vector<Tap> corners = {{AlongAxis(Positions(DimOf(x, 0)), 0, rank - 1), ScalarLike(x, 1)}};
  for (int axis = 2; axis < rank; ++axis) {
    const Value extent = DimOf(x, axis);
    const std::vector<Tap> taps =
        AxisSampler(node, CastLike(extent, x)).Taps(Take(grid, rank - 1 - axis, rank - 1));
    for (const Tap& corner : std::exchange(corners, {})) {
      for (const Tap& tap : taps) {
        corners.push_back({corner.position * extent + tap.position, corner.weight * tap.weight});
      }
    }
  }
  // Flattening lays the pixels out once, where each gather would do so for itself.
  const Value view = MergeAxes(MoveAxis(x, 1, rank - 1), {rank - 1, rank});
  const Value pixels = Apply("Reshape", {MergeAxes(view, {2}), ShapeOf(view)});
  Value sum = ZeroLike(x);
  for (const Tap& corner : corners) {
    const Value gathered = Apply("GatherV2", {pixels, corner.position, node.builder().Int(0)});
    sum = sum + gathered * ExpandDims(corner.weight, -1);
  }
  return {MoveAxis(sum, rank - 1, 1)};
}

}  // namespace

std::vector<Converter> GridSampleConverters() { return {{"GridSample", GridSample, kWidened}}; }

}  // namespace graphd::runtime::onnx_import
