// Max pooling that also says where each maximum lies, and the gradients that use this.

#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/windows/pooling.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/nn/checks.h"
#include "runtime/ops/nn/pool_rules.h"

namespace graphd::runtime {
namespace {

constexpr PoolForm kForm;

const Attr<DType> kPlaceType{"Targmax", DType::kInt64};
const Attr<bool> kInBatch{"include_batch_in_index", false};

void InferPool(InferContext& context) {
  const Shape pooled = kForm.PooledShape(context, context.shape(0));
  context.AddOutput(context.dtype(0), pooled);
  context.AddOutput(TypeAttr(context, kPlaceType, kIndexTypes), pooled);
}

void Pool(KernelContext& context) {
  const PoolWindow pool = kForm.Read(context);
  const Tensor& input = context.input(0);
  kernels::Pool(kernels::Pooling::kMax, input, pool.Over(input.shape()), context.AllocateOutput(0),
                context.workspace());
  Tensor places = Tensor::Allocate(DType::kInt64, context.output_shape(1), context.account());
  FindMaxima(pool, context.attr(kInBatch), places, context);
  context.SetOutput(1, kernels::CastTo(context.attr(kPlaceType), places, context.workspace()));
}

Value PlacesInBatch(const Expansion& expansion) {
  Builder& builder = expansion.builder();
  const Value input = OfRank(expansion.input(0), 4);
  const Value places = builder.Cast(OfRank(expansion.input(2), 4), DType::kInt64);
  if (expansion.attr(kInBatch)) return places;
  const Value images = builder.Op("Range", {builder.Int(0), DimOf(input, 0), builder.Int(1)});
  const Value starts = images * (DimOf(input, 1) * DimOf(input, 2) * DimOf(input, 3));
  return places + builder.Op("Reshape", {starts, builder.Ints({-1, 1, 1, 1})});
}

std::vector<Value> ExpandGradient(Expansion& expansion) {
  Builder& builder = expansion.builder();
  const Value shape = ShapeOf(expansion.input(0));
  const Value size = builder.Op("Prod", {shape, builder.Int(0)}, {{"keep_dims", true}});
  const Value places = builder.Op("ExpandDims", {PlacesInBatch(expansion), builder.Int(-1)});
  const Value sums = builder.Op("ScatterNd", {places, expansion.input(1), size});
  return {builder.Op("Reshape", {sums, shape})};
}

std::vector<Value> ExpandSecondGradient(Expansion& expansion) {
  Builder& builder = expansion.builder();
  const Value gradient = ShapedLike(expansion.input(1), expansion.input(0));
  const Value flat = builder.Op("Reshape", {gradient, builder.Ints({-1})});
  return {builder.Op("GatherV2", {flat, PlacesInBatch(expansion), builder.Int(0)})};
}

OpDef GradientOp(std::string_view name, std::string_view doc, decltype(ExpandGradient)* expand) {
  return kForm.Complete(
      {.name = name,
       .doc = doc,
       .inputs = {{"input", kNumbers, kT}, {"grad", kNumbers, kT}, {"argmax", kIndexTypes}},
       .attrs = {&kInBatch},
       .expand = expand});
}

const RegisterOps kOps{
    kForm.Complete(
        {.name = "MaxPoolWithArgmax",
         .doc = "MaxPool, and where each maximum lies among the elements of its image or batch.",
         .inputs = {{"input", kFloats, kT}},
         .outputs = {"output", "argmax"},
         .attrs = {&kPlaceType, &kInBatch},
         .infer = InferPool,
         .kernel = Pool}),
    GradientOp("MaxPoolGradWithArgmax", "Adds each of `grad` at its place in `argmax`.",
               ExpandGradient),
    GradientOp("MaxPoolGradGradWithArgmax", "The elements of `grad` at the places in `argmax`.",
               ExpandSecondGradient),
};

}  // namespace
}  // namespace graphd::runtime
