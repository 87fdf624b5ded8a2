// Random ops whose distributions depend on a tensor.

#include "runtime/kernels/random/sampling.h"
#include "runtime/kernels/elementwise/cast.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/indexing.h"
#include "runtime/ops/random_streams.h"
#include "runtime/ops/sizes.h"

namespace graphd::runtime {
namespace {

using kernels::Family;

const Attr<DType> kOutputDType{"output_dtype", DType::kInt64};
const Attr<DType> kCountType{"dtype", DType::kInt64};

Tensor AsDoubles(const KernelContext& context, int input) {
  return kernels::CastTo(DType::kFloat64, context.input(input), context.workspace());
}

void RunShuffle(KernelContext& context) {
  const Tensor& value = context.input(0);
  if (value.size() <= 1 || value.dim(0) == 1) return context.SetOutput(0, value);
  constexpr int64_t kDrawsPerPosition = 4;
  const auto stream = TakeStream(context, (value.dim(0) - 2) / kDrawsPerPosition + 1);
  const Tensor order = kernels::RandomPermutation(value.dim(0), stream, context.workspace());
  context.SetOutput(0, GatherAlongAxis(value, order, 0, 0, value.shape(), context.workspace()));
}

void InferMultinomial(InferContext& context) {
  const Shape logits = context.ShapeOfRank(0, 2);
  Require(logits[1] != 0, kShapeMismatch, "'logits' of shape {} have no classes", logits);
  if (context.num_inputs() > 2) CheckSeeds(context, 2);
  context.AddOutput(TypeAttr(context, kOutputDType, kIndexTypes),
                    {logits[0], SizeInput(context, 1, "num_samples")});
}

void DrawClasses(KernelContext& context, kernels::RandomStream stream) {
  Tensor classes = Tensor::Allocate(DType::kInt64, context.output_shape(0), context.account());
  kernels::FillClasses(AsDoubles(context, 0), stream, classes, context.workspace());
  context.SetOutput(0, kernels::CastTo(context.attr(kOutputDType), classes, context.workspace()));
}

void RunMultinomial(KernelContext& context) {
  // As much of the stream as TensorFlow sets aside.
  const Shape& shape = context.output_shape(0);
  DrawClasses(context, TakeStreamFor(context, 2 * shape[0] * ((shape[1] + 3) / 4 * 4)));
}

Shape SamplesShape(InferContext& context) {
  return Concatenate(SpelledShape(context, 0), context.shape(1));
}

// The parameters are the last input.
void DrawSamples(KernelContext& context, Family family, kernels::RandomStream stream) {
  Tensor samples = Tensor::Allocate(DType::kFloat64, context.output_shape(0), context.account());
  kernels::FillSamples(family, AsDoubles(context, context.num_inputs() - 1), stream, samples,
                       context.workspace());
  context.SetOutput(0, kernels::CastTo(context.output_type(0).dtype, samples, context.workspace()));
}

template <Family kFamily>
void RunSamples(KernelContext& context) {
  DrawSamples(context, kFamily, TakeStreamFor(context, context.output_shape(0).num_elements()));
}

// A stateless op is given the whole shape.
Shape ShapeEndingInParameters(InferContext& context) {
  const Shape shape = SpelledShape(context, 0);
  const Shape& parameters = context.shape(context.num_inputs() - 1);
  if (!shape.has_rank() || !parameters.has_rank()) return shape;
  const int leading = shape.rank() - parameters.rank();
  Require(leading >= 0 && Merge(Subshape(shape, leading, shape.rank()), parameters), kShapeMismatch,
          "shape {} must end with that of the parameters, {}", shape, parameters);
  return shape;
}

void InferStatelessGamma(InferContext& context) {
  CheckKeyAndCounter(context);
  context.AddOutput(context.dtype(4), ShapeEndingInParameters(context));
}

void InferStatelessPoisson(InferContext& context) {
  CheckSeeds(context, 1);
  context.AddOutput(TypeAttr(context, kCountType, kNumbers), ShapeEndingInParameters(context));
}

const RegisterOps kOps{
    {.name = "RandomShuffle",
     .doc = "The rows in a random order, new at each run.",
     .inputs = {{"value", kValues}},
     .attrs = {&kSeed, &kSeed2},
     .traits = kStateful,
     .infer = LikeFirstInput,
     .kernel = RunShuffle},
    {.name = "Multinomial",
     .doc = "For each row of logits, classes drawn by its softmax, new at each run.",
     .inputs = {{"logits", kFloats}, {"num_samples", kIndexTypes}},
     .attrs = {&kOutputDType, &kSeed, &kSeed2},
     .traits = kStateful,
     .infer = InferMultinomial,
     .kernel = RunMultinomial},
    {.name = "StatelessMultinomial",
     .doc = "Multinomial, following from a pair of seeds.",
     .inputs = {{"logits", kFloats}, {"num_samples", kIndexTypes}, {"seed", kIndexTypes}},
     .attrs = {&kOutputDType},
     .infer = InferMultinomial,
     .kernel = [](KernelContext& context) { DrawClasses(context, SeededStream(context, 2)); }},
    {.name = "RandomGamma",
     .doc = "For each position of `shape`, a draw from each of the gamma distributions of scale 1.",
     .inputs = {{"shape", kIndexTypes}, {"alpha", kFloats}},
     .attrs = {&kSeed, &kSeed2},
     .traits = kStateful,
     .infer = [](InferContext& rule) { rule.AddOutput(rule.dtype(1), SamplesShape(rule)); },
     .kernel = RunSamples<Family::kGamma>},
    {.name = "RandomPoissonV2",
     .doc = "For each position of `shape`, a draw from each of the Poisson distributions.",
     .inputs = {{"shape", kIndexTypes}, {"rate", kNumbers}},
     .attrs = {&kCountType, &kSeed, &kSeed2},
     .traits = kStateful,
     .infer =
         [](InferContext& rule) {
           rule.AddOutput(TypeAttr(rule, kCountType, kNumbers), SamplesShape(rule));
         },
     .kernel = RunSamples<Family::kPoisson>},
    {.name = "StatelessRandomGammaV3",
     .doc = "RandomGamma of the whole `shape`, from Philox's key and counter.",
     .inputs = {{"shape", kIndexTypes},
                {"key", kUInt64},
                {"counter", kUInt64},
                {"alg", kIndexTypes},
                {"alpha", kFloats}},
     .infer = InferStatelessGamma,
     .kernel =
         [](KernelContext& context) {
           DrawSamples(context, Family::kGamma, StreamAtCounter(context));
         }},
    {.name = "StatelessRandomPoisson",
     .doc = "RandomPoissonV2 of the whole `shape`, following from a pair of seeds.",
     .inputs = {{"shape", kIndexTypes}, {"seed", kIndexTypes}, {"lam", kNumbers}},
     .attrs = {&kCountType},
     .infer = InferStatelessPoisson,
     .kernel =
         [](KernelContext& context) {
           DrawSamples(context, Family::kPoisson, SeededStream(context, 1));
         }},
};

}  // namespace
}  // namespace graphd::runtime
