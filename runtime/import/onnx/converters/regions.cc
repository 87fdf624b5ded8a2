// Ops on patches and regions of images, as arithmetic on coordinates and then a gather or scatter.

#include <array>

#include "runtime/import/onnx/converters.h"
#include "runtime/import/onnx/idioms.h"
#include "runtime/import/onnx/subgraph.h"

namespace graphd::runtime::onnx_import {
namespace {

Value One(Value like) { return ScalarLike(like, 1); }

Values AffineGrid(OnnxNode& node) {
  const Value theta = node.input(0);
  const Value size = node.input(1);
  const int axes = static_cast<int>(LengthOf(size)) - 2;
  Require(axes == 2 || axes == 3, kBadFile, "the size must have 4 or 5 entries, got {}", axes + 2);
  const bool corners = node.Flag("align_corners");
  // The columns of theta are in the order x, y, z, shift.
  const auto column = [&](int index) {
    Value entries = Take(theta, index, 2);
    for (int i = 0; i < axes; ++i) entries = ExpandDims(entries, 1);
    return entries;
  };
  Value grid = column(axes);
  for (int axis = 0; axis < axes; ++axis) {
    const Value count = Take(size, axis + 2, 0);
    const Value steps = CastLike(Positions(count) * 2 + (corners ? 0 : 1), theta);
    const Value span = node.Op("Maximum", {corners ? count - 1 : count, One(count)});
    const Value coordinates = steps / CastLike(span, theta) - 1;
    grid = grid + AlongAxis(coordinates, axis, axes + 1) * column(axes - 1 - axis);
  }
  return {grid};
}

// The windows that slide along one of `axes` spatial axes.
struct Slide {
  Slide(OnnxNode& node, int axis, int axes) : axis(axis), axes(axes) {
    const auto entry = [&](std::string_view name, int count, int index, int64_t least) {
      const std::vector<int64_t> list = node.IntList(name, std::vector<int64_t>(count, least));
      Require(std::ssize(list) == count && list[index] >= least, kBadFile,
              "{} must have {} entries of at least {}", name, count, least);
      return node.builder().Int(list[index]);
    };
    stride = entry("strides", axes, axis, 1);
    dilation = entry("dilations", axes, axis, 1);
    before = entry("pads", 2 * axes, axis, 0);
    after = entry("pads", 2 * axes, axes + axis, 0);
  }

  // Where each tap of each window lies. It broadcasts to [taps..., windows...].
  Value TapPositions(Value size, Value taps) const {
    const Value room = size + before + after - dilation * (taps - 1) - 1;
    const Value starts = Positions(Apply("FloorDiv", {room, stride}) + 1) * stride - before;
    return AlongAxis(Positions(taps) * dilation, axis, 2 * axes) + AlongAxis(starts, axis, axes);
  }

  int axis;
  int axes;
  Value stride;
  Value dilation;
  Value before;
  Value after;
};

Value IsWithin(Value positions, Value size) {
  return Apply("LogicalAnd", {Apply("GreaterEqual", {positions, ZeroLike(size)}),
                              Apply("Less", {positions, size})});
}

Values Col2Im(OnnxNode& node) {
  Builder& builder = node.builder();
  const Value columns = node.input(0);
  const Value image_shape = node.input(1);
  const int axes = static_cast<int>(LengthOf(image_shape));
  Value pixels = builder.Int(0);
  Value inside = builder.Scalar(1, DType::kBool);
  for (int axis = 0; axis < axes; ++axis) {
    const Value size = Take(image_shape, axis, 0);
    const Value positions =
        Slide(node, axis, axes).TapPositions(size, Take(node.input(2), axis, 0));
    pixels = pixels * size + positions;
    inside = node.Op("LogicalAnd", {inside, IsWithin(positions, size)});
  }
  const Value targets = MergeAxes(Select(inside, pixels, builder.Int(-1)), {axes, 2 * axes});
  const Value channels = node.Op("Div", {DimOf(columns, 1), DimOf(targets, 0)});
  const Value patches =
      WithDims(columns, {DimOf(columns, 0), channels, DimOf(targets, 0), DimOf(columns, 2)});
  const Value sums = node.Op(
      "UnsortedSegmentSum",
      {Transpose(patches, {2, 3, 0, 1}), targets, node.Op("Prod", {image_shape, builder.Int(0)})});
  return {node.Op("Reshape",
                  {MoveAxis(sums, 0, 2), Concat({DimsOf(patches, {0, 1}), image_shape}, 0)})};
}

// One of the pixels that a point between pixels is interpolated from.
struct Corner {
  Value pixel;
  Value weight;
};

// Adds an axis to the corners, which doubles them. Pixels outside the image weigh nothing.
std::vector<Corner> Extend(const std::vector<Corner>& corners, Value point, Value size) {
  const Value floor = Apply("Floor", {point});
  std::vector<Corner> extended;
  for (const Corner side : {Corner{floor, 1 - (point - floor)}, Corner{floor + 1, point - floor}}) {
    const Value position = CastLike(side.pixel, size);
    const Value inside = IsWithin(position, size);
    for (const Corner corner : corners) {
      extended.push_back({corner.pixel * size + Select(inside, position, ZeroLike(size)),
                          corner.weight * Select(inside, side.weight, ZeroLike(point))});
    }
  }
  return extended;
}

Values DeformConv(OnnxNode& node) {
  node.Disregard("kernel_shape");  // It repeats the filter's.
  Builder& builder = node.builder();
  const Value x = node.input(0);
  const Value filter = node.input(1);
  const int axes = RankOf(x) - 2;
  Require(axes >= 1 && axes <= 3, kUnsupported, "it takes 1 to 3 spatial axes, got {}", axes);
  const Value batch = DimOf(x, 0);
  const Value rest = builder.Int(-1);
  const Value fields = builder.Int(node.Int("offset_group", 1));
  const Value windows = DimsOf(node.input(2), Iota(2, axes + 2));
  // An entry for each batch, field of offsets, tap and window.
  const Value layout =
      Concat({node.Op("Pack", {batch, fields}), DimsOf(filter, Iota(2, axes + 2)), windows}, 0);
  const Value count = node.Op("Prod", {windows, builder.Int(0)});
  const Value offsets = WithDims(node.input(2), {rest, builder.Int(axes), count});
  const std::optional<Value> mask = node.optional_input(4);
  std::vector<Corner> corners = {
      {builder.Int(0), mask ? node.Op("Reshape", {*mask, layout}) : One(x)}};
  for (int axis = 0; axis < axes; ++axis) {
    const Value size = DimOf(x, axis + 2);
    const Value regular = Slide(node, axis, axes).TapPositions(size, DimOf(filter, axis + 2));
    const Value offset = node.Op("Reshape", {Take(offsets, axis, 1), layout});
    corners = Extend(corners, CastLike(regular, x) + offset, size);
  }

  const Value planes = WithDims(x, {batch, fields, node.Op("Div", {DimOf(x, 1), fields}), rest});
  Value samples = ZeroLike(x);
  for (const Corner corner : corners) {
    const Value pixels =
        node.Op("GatherV2", {planes, corner.pixel, builder.Int(3)}, {{"batch_dims", int64_t{2}}});
    samples = samples + pixels * ExpandDims(corner.weight, 2);
  }
  const Value groups = builder.Int(node.Int("group", 1));
  const Value product =
      MatrixProduct(WithDims(filter, {groups, node.Op("Div", {DimOf(filter, 0), groups}), rest}),
                    WithDims(samples, {batch, groups, rest, count}));
  const Value y =
      node.Op("Reshape", {product, Concat({DimsOf(x, {0}), DimsOf(filter, {0}), windows}, 0)});
  const std::optional<Value> bias = node.optional_input(3);
  return {bias ? y + AlongAxis(*bias, 1, axes + 2) : y};
}

struct RoiOptions {
  bool half_pixel;
  int64_t samples;  // For each bin along each axis. If 0, there is about one for each pixel.
  bool takes_max;
};

// The two neighbours, along one axis, of a region's samples. Each is [bins, samples].
std::array<Corner, 2> Neighbours(Value begin, Value end, Value size, Value bins,
                                 RoiOptions options) {
  const Value length = options.half_pixel ? end - begin : Apply("Maximum", {end - begin, One(end)});
  const Value width = length / CastLike(bins, end);
  const Value samples = options.samples > 0
                            ? size.builder().Int(options.samples)
                            : CastLike(Apply("Relu", {Apply("Ceil", {width})}), size);
  const Value within_bin =
      (CastLike(Positions(samples), end) + 0.5) * width / CastLike(samples, end);
  const Value points = begin - (options.half_pixel ? 0.5 : 0) +
                       ExpandDims(CastLike(Positions(bins), end) * width, 1) + within_bin;
  const Value last = CastLike(size - 1, end);
  const Value near = Apply("LogicalAnd", {Apply("GreaterEqual", {points, -One(end)}),
                                          Apply("LessEqual", {points, last + 1})});
  const Value held = Apply("ClipByValue", {points, ZeroLike(end), last});
  const Value floor = Apply("Floor", {held});
  return {Corner{CastLike(floor, size), CastLike(near, end) * (1 - (held - floor))},
          Corner{CastLike(Apply("Ceil", {held}), size), CastLike(near, end) * (held - floor)}};
}

// Takes [channels, height, width] and (x1, y1, x2, y2).
Value AlignRegion(Value image, Value box, Value height, Value width, RoiOptions options) {
  const auto rows = Neighbours(Take(box, 1, 0), Take(box, 3, 0), DimOf(image, 1), height, options);
  const auto columns =
      Neighbours(Take(box, 0, 0), Take(box, 2, 0), DimOf(image, 2), width, options);
  std::optional<Value> samples;
  for (const Corner row : rows) {
    const Value lines = Take(image, row.pixel, 1);
    for (const Corner column : columns) {
      const Value term =
          Take(lines, column.pixel, 3) * (ExpandDims(ExpandDims(row.weight, 2), 2) * column.weight);
      samples = samples ? Apply(options.takes_max ? "Maximum" : "AddV2", {*samples, term}) : term;
    }
  }
  const Value pooled =
      Apply(options.takes_max ? "Max" : "Mean", {*samples, image.builder().Ints({2, 4})});
  const Value count = DimOf(*samples, 2) * DimOf(*samples, 4);
  return Select(Apply("Equal", {count, ZeroLike(count)}), ZeroLike(image), pooled);
}

Values RoiAlign(OnnxNode& node) {
  const RoiOptions options{
      .half_pixel =
          node.opset() >= 16 && node.Choice("coordinate_transformation_mode",
                                            {"half_pixel", "output_half_pixel"}) == "half_pixel",
      .samples = node.Int("sampling_ratio", 0),
      .takes_max = node.Choice("mode", {"avg", "max"}) == "max"};
  const Value images = node.input(0);
  const Value boxes = node.input(1) * node.Float("spatial_scale", 1);
  const Value height = node.builder().Int(node.Int("output_height", 1));
  const Value width = node.builder().Int(node.Int("output_width", 1));
  const Round all =
      Repeat(node, DimOf(boxes, 0), {}, [&](Subgraph& body, Value index, const Values&) {
        const Value source = Take(body.Capture(node.input(2)), index, 0);
        const Value image = Squeeze(SliceAxis(body.Capture(images), 0, source, source + 1), {0});
        return Round{.rows = {AlignRegion(image, Take(body.Capture(boxes), index, 0),
                                          body.Capture(height), body.Capture(width), options)}};
      });
  return {WithDims(all.rows[0], {DimOf(boxes, 0), DimOf(images, 1), height, width})};
}

}  // namespace

std::vector<Converter> RegionConverters() {
  return {
      {"AffineGrid", AffineGrid, kWidened},
      {"Col2Im", Col2Im},
      {"DeformConv", DeformConv, kWidened},
      {"RoiAlign", RoiAlign, kWidened},
  };
}

}  // namespace graphd::runtime::onnx_import
