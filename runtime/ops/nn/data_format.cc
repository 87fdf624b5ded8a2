// Ops that translate axes, and lists with an entry for each, from one layout to another.

#include <algorithm>

#include "runtime/graph/kernel_context.h"
#include "runtime/ops/indexing.h"
#include "runtime/ops/nn/checks.h"

namespace graphd::runtime {
namespace {

const Attr<std::string> kSource{"src_format", "NHWC"};
const Attr<std::string> kDestination{"dst_format", "NCHW"};

// Where each letter of `letters` is in `format`.
std::vector<int64_t> PlacesIn(std::string_view format, std::string_view letters) {
  std::vector<int64_t> places;
  for (const char letter : letters) places.push_back(static_cast<int64_t>(format.find(letter)));
  return places;
}

template <class Context>
int64_t FormatRank(const Context& context) {
  const std::string& source = context.attr(kSource);
  const std::string& destination = context.attr(kDestination);
  const auto is_unique = [&](char letter) { return std::ranges::count(source, letter) == 1; };
  Require((source.size() == 4 || source.size() == 5) && std::ranges::all_of(source, is_unique) &&
              std::ranges::is_permutation(source, destination),
          kBadAttribute, "the formats must order the same 4 or 5 letters, got '{}' and '{}'",
          source, destination);
  return std::ssize(source);
}

std::vector<Value> ExpandDimMap(Expansion& expansion) {
  Builder& builder = expansion.builder();
  const Value x = expansion.input(0);
  const Value axes = builder.Op("FloorMod", {x, ScalarLike(x, FormatRank(expansion))});
  const Value places =
      builder.Ints(PlacesIn(expansion.attr(kDestination), expansion.attr(kSource)));
  return {builder.Op("GatherV2", {builder.Cast(places, x.dtype()), axes, builder.Int(0)})};
}

// A list may leave out the batch and the channels.
template <class Context>
std::vector<int64_t> OrderFor(int64_t length, const Context& context) {
  std::string source = context.attr(kSource);
  std::string destination = context.attr(kDestination);
  if (length == FormatRank(context) - 2) {
    for (std::string* format : {&source, &destination}) {
      std::erase_if(*format, [](char letter) { return letter == 'N' || letter == 'C'; });
    }
  }
  Require(length == std::ssize(source), kShapeMismatch, "{} entries do not fit the format '{}'",
          length, context.attr(kSource));
  return PlacesIn(source, destination);
}

void InferPermute(InferContext& context) {
  FormatRank(context);
  const Shape& shape = context.shape(0);
  Require(Merge(shape, {kUnknownDim}) || Merge(shape, {kUnknownDim, 2}), kShapeMismatch,
          "expected a vector or a list of pairs, got shape {}", shape);
  if (shape.is_known()) OrderFor(shape[0], context);
  LikeFirstInput(context);
}

void Permute(KernelContext& context) {
  const Tensor& x = context.input(0);
  const Tensor order = Tensor::Of({x.dim(0)}, OrderFor(x.dim(0), context));
  context.SetOutput(0, GatherAlongAxis(x, order, 0, 0, x.shape(), context.workspace()));
}

const RegisterOps kOps{
    {.name = "DataFormatDimMap",
     .doc = "The axes of `dst_format` that stand for the given ones of `src_format`.",
     .inputs = {{"x", kIndexTypes}},
     .outputs = {"y"},
     .attrs = {&kSource, &kDestination},
     .expand = ExpandDimMap},
    {.name = "DataFormatVecPermute",
     .doc = "Reorders an entry or a pair for each axis from `src_format` to `dst_format`.",
     .inputs = {{"x", kIndexTypes}},
     .outputs = {"y"},
     .attrs = {&kSource, &kDestination},
     .infer = InferPermute,
     .kernel = Permute},
};

}  // namespace
}  // namespace graphd::runtime
