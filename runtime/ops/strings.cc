// Ops that join, cut and match strings.

#include <re2/re2.h>

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/views.h"
#include "runtime/kernels/pacer.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/text.h"

namespace graphd::runtime {
namespace {

using std::string_view;

const Attr<std::string> kSeparator{"separator", ""};
const Attr<std::string> kUnit{"unit", "BYTE"};
const Attr<std::string> kPattern{"pattern"};
const Attr<bool> kKeepDims{"keep_dims", false};

Tensor Spread(const KernelContext& context, int input) {
  return kernels::Dense(kernels::BroadcastView(context.input(input), context.output_shape(0)),
                        context.workspace());
}

void Join(KernelContext& context, string_view separator) {
  std::vector<Tensor> parts;
  for (int i = 0; i < context.num_inputs(); ++i) parts.push_back(Spread(context, i));
  context.SetOutput(
      0, MakeStrings(context.output_shape(0), context.workspace(), [&](int64_t i, Text& text) {
        for (const Tensor& part : parts) {
          if (&part != parts.data()) text.Append(separator);
          text.Append(part.data<string_view>()[i]);
        }
      }));
}

void InferJoin(InferContext& context) {
  std::optional<Shape> shape;
  bool all_scalars = true;
  for (int i = 0; i < context.num_inputs(); ++i) {
    const Shape& own = context.shape(i);
    all_scalars &= own == Shape();
    if (own.rank() == 0) continue;
    const Shape before = shape.value_or(own);
    shape = Merge(before, own);
    Require(shape.has_value(), kShapeMismatch,
            "the inputs must be scalars or of one shape, got {} and {}", before, own);
  }
  context.AddOutput(DType::kString, shape.value_or(all_scalars ? Shape() : Shape::UnknownRank()));
}

void InferReduceJoin(InferContext& context) {
  const std::optional<Dims> axes = context.ints(1);
  Shape shape = context.shape(0);
  if (!axes || !shape.has_rank()) return context.AddOutput(DType::kString, Shape::UnknownRank());
  std::vector<bool> joined(shape.rank());
  for (const int64_t given : *axes) {
    const int axis = NormalizeAxis(given, shape.rank());
    Require(!joined[axis], kBadValue, "axis {} is named twice", axis);
    joined[axis] = true;
  }
  Shape result;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (!joined[axis] || context.attr(kKeepDims)) result.push_back(joined[axis] ? 1 : shape[axis]);
  }
  context.AddOutput(DType::kString, result);
}

void RunReduceJoin(KernelContext& context) {
  const Tensor& input = context.input(0);
  Dims order;  // The kept axes, and then the joined ones, of which the first varies fastest.
  for (int axis = 0; axis < input.rank(); ++axis) order.push_back(axis);
  const Dims axes = context.input(1).ToInts();
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    const auto place = std::ranges::find(order, NormalizeAxis(*axis, input.rank()));
    std::rotate(place, place + 1, order.end());
  }
  Shape shape;
  Dims strides;
  for (const int64_t axis : order) {
    shape.push_back(input.dim(axis));
    strides.push_back(input.strides()[axis]);
  }
  const Tensor pieces = kernels::Dense(input.View(shape, strides), context.workspace());
  const int64_t count = pieces.size() / context.output_shape(0).num_elements();
  context.SetOutput(
      0, MakeStrings(context.output_shape(0), context.workspace(), [&](int64_t i, Text& text) {
        for (int64_t j = 0; j < count; ++j) {
          if (j > 0) text.Append(context.attr(kSeparator));
          text.Append(pieces.data<string_view>()[i * count + j]);
        }
      }));
}

// Counts and finds positions in bytes or in UTF-8 characters.
class Unit {
 public:
  explicit Unit(string_view name) : is_byte_(name == "BYTE") {
    Require(is_byte_ || name == "UTF8_CHAR", kBadAttribute,
            "attribute 'unit' must be BYTE or UTF8_CHAR, got '{}'", name);
  }

  int64_t Length(string_view string) const {
    return is_byte_ ? std::ssize(string) : std::ranges::count_if(string, StartsCharacter);
  }

  // The bytes that the first `count` units take, or all.
  size_t Offset(string_view string, int64_t count) const {
    if (is_byte_) return std::min<size_t>(count, string.size());
    for (size_t i = 0; i < string.size(); ++i) {
      if (StartsCharacter(string[i]) && count-- == 0) return i;
    }
    return string.size();
  }

 private:
  static bool StartsCharacter(char byte) { return (byte & 0xC0) != 0x80; }

  bool is_byte_;
};

void RunLength(KernelContext& context) {
  const Unit unit(context.attr(kUnit));
  kernels::Pacer pacer(context.workspace());
  std::ranges::transform(context.input(0).values<string_view>(),
                         context.AllocateOutput(0).mutable_data<int32_t>(),
                         [&](string_view string) {
                           pacer.Step(1 + std::ssize(string));
                           return static_cast<int32_t>(unit.Length(string));
                         });
}

void InferSubstr(InferContext& context) {
  const std::optional<Shape> bounds = Merge(context.shape(1), context.shape(2));
  Require(bounds.has_value(), kShapeMismatch, "'pos' and 'len' must have one shape, got {} and {}",
          context.shape(1), context.shape(2));
  context.AddOutput(DType::kString, Broadcast(context.shape(0), *bounds));
}

void RunSubstr(KernelContext& context) {
  const Unit unit(context.attr(kUnit));
  const Tensor strings = Spread(context, 0);
  const Dims positions = Spread(context, 1).ToInts();
  const Dims lengths = Spread(context, 2).ToInts();
  context.SetOutput(
      0, MakeStrings(strings.shape(), context.workspace(), [&](int64_t i, Text& text) {
        string_view string = strings.data<string_view>()[i];
        const int64_t size = unit.Length(string);
        Require(positions[i] >= -size && positions[i] <= size, kIndexOutOfRange,
                "pos {} is out of range for a string of length {}", positions[i], size);
        string.remove_prefix(
            unit.Offset(string, positions[i] < 0 ? positions[i] + size : positions[i]));
        text.Append(lengths[i] < 0 ? string : string.substr(0, unit.Offset(string, lengths[i])));
      }));
}

void MatchAll(KernelContext& context, string_view pattern) {
  const RE2 regex({pattern.data(), pattern.size()}, RE2::Quiet);
  Require(regex.ok(), kBadValue, "the pattern is invalid: {}", regex.error());
  bool* matches = context.AllocateOutput(0).mutable_data<bool>();
  for (const string_view string : context.input(0).values<string_view>()) {
    context.workspace().CheckCancelled();
    *matches++ = RE2::FullMatch({string.data(), string.size()}, regex);
  }
}

void InferMatch(InferContext& context) {
  if (context.num_inputs() > 1) context.ShapeOfRank(1, 0);
  context.AddOutput(DType::kBool, context.shape(0));
}

const RegisterOps kOps{
    {.name = "StringJoin",
     .doc = "Joins the strings at each position of the inputs. A scalar serves for all.",
     .inputs = {{"inputs", kStrings, kList}},
     .attrs = {&kSeparator},
     .infer = InferJoin,
     .kernel = [](KernelContext& context) { Join(context, context.attr(kSeparator)); }},
    {.name = "_AddStrings",
     .doc = "Add, for strings.",
     .inputs = {{"x", kStrings}, {"y", kStrings}},
     .infer =
         [](InferContext& rule) {
           rule.AddOutput(DType::kString, Broadcast(rule.shape(0), rule.shape(1)));
         },
     .kernel = [](KernelContext& context) { Join(context, ""); }},
    {.name = "ReduceJoin",
     .doc = "Joins the strings along some axes, in the order in which those are named.",
     .inputs = {{"inputs", kStrings}, {"reduction_indices", kIndexTypes}},
     .attrs = {&kKeepDims, &kSeparator},
     .infer = InferReduceJoin,
     .kernel = RunReduceJoin},
    {.name = "StringLength",
     .doc = "The length of each string, in bytes or in UTF-8 characters.",
     .inputs = {{"input", kStrings}},
     .attrs = {&kUnit},
     .infer = [](InferContext& context) { context.AddOutput(DType::kInt32, context.shape(0)); },
     .kernel = RunLength},
    {.name = "Substr",
     .doc = "Up to `len` units of each string from `pos`, which may count from the end.",
     .inputs = {{"input", kStrings}, {"pos", kIndexTypes, kT}, {"len", kIndexTypes, kT}},
     .attrs = {&kUnit},
     .infer = InferSubstr,
     .kernel = RunSubstr},
    {.name = "StaticRegexFullMatch",
     .doc = "Whether all of each string matches a pattern in RE2's syntax.",
     .inputs = {{"input", kStrings}},
     .attrs = {&kPattern},
     .infer = InferMatch,
     .kernel = [](KernelContext& context) { MatchAll(context, context.attr(kPattern)); }},
    {.name = "RegexFullMatch",
     .doc = "StaticRegexFullMatch, with the pattern as an input.",
     .inputs = {{"input", kStrings}, {"pattern", kStrings}},
     .infer = InferMatch,
     .kernel =
         [](KernelContext& context) { MatchAll(context, context.input(1).scalar<string_view>()); }},
};

}  // namespace
}  // namespace graphd::runtime
