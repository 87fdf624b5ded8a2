// Ops that draw random numbers. Given the same seeds, they draw TensorFlow's.

#include "runtime/kernels/random/random.h"

#include "runtime/graph/kernel_context.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/random_rules.h"

namespace graphd::runtime {
namespace {

using kernels::Distribution;
using kernels::RandomStream;

const Attr<DType> kFloatType{"dtype", DType::kFloat32};

void InferFloats(InferContext& context) {
  context.AddOutput(TypeAttr(context, kFloatType, kFloats), SpelledShape(context, 0));
}

template <Distribution kDistribution>
void RunStateful(KernelContext& context) {
  Tensor& output = context.AllocateOutput(0);
  kernels::FillRandom(kDistribution, TakeStream(context, output.size()), output,
                      context.workspace());
}

void InferStateless(InferContext& context) {
  Require(Merge(context.shape(1), {2}).has_value(), kShapeMismatch,
          "input 'seed' must have shape [2], got {}", context.shape(1));
  InferFloats(context);
}

template <Distribution kDistribution>
void RunStateless(KernelContext& context) {
  const Dims seeds = context.input(1).ToInts();
  kernels::FillRandom(kDistribution, RandomStream::Scrambled(seeds[0], seeds[1]),
                      context.AllocateOutput(0), context.workspace());
}

void InferIntegers(InferContext& context) {
  context.ShapeOfRank(1, 0);
  context.ShapeOfRank(2, 0);
  context.AddOutput(context.dtype(1), SpelledShape(context, 0));
}

void RunIntegers(KernelContext& context) {
  Tensor& output = context.AllocateOutput(0);
  if (output.size() == 0) return;
  const int64_t low = context.input(1).ToInts()[0];
  const int64_t high = context.input(2).ToInts()[0];
  Require(low < high, kBadValue, "'minval' must be below 'maxval', got {} and {}", low, high);
  kernels::FillRandomIntegers(low, high, TakeStream(context, output.size()), output,
                              context.workspace());
}

template <Distribution kDistribution>
OpDef Stateful(std::string_view name, std::string_view doc) {
  return {.name = name,
          .doc = doc,
          .inputs = {{"shape", kIndexTypes}},
          .attrs = {&kFloatType, &kSeed, &kSeed2},
          .traits = kStateful,
          .infer = InferFloats,
          .kernel = RunStateful<kDistribution>};
}

template <Distribution kDistribution>
OpDef Stateless(std::string_view name, std::string_view doc) {
  return {.name = name,
          .doc = doc,
          .inputs = {{"shape", kIndexTypes}, {"seed", kIndexTypes}},
          .attrs = {&kFloatType},
          .infer = InferStateless,
          .kernel = RunStateless<kDistribution>};
}

const RegisterOps kOps{
    Stateful<Distribution::kUniform>("RandomUniform",
                                     "Uniform numbers in [0, 1), new at each run."),
    Stateful<Distribution::kNormal>("RandomStandardNormal",
                                    "Normal numbers of mean 0 and deviation 1, new at each run."),
    Stateful<Distribution::kTruncatedNormal>(
        "TruncatedNormal", "Standard normal numbers that lie within (-2, 2), new at each run."),
    Stateless<Distribution::kUniform>(
        "StatelessRandomUniform", "Uniform numbers in [0, 1) that follow from a pair of seeds."),
    Stateless<Distribution::kNormal>("StatelessRandomNormal",
                                     "Standard normal numbers that follow from a pair of seeds."),
    {.name = "RandomUniformInt",
     .doc = "Uniform integers in [minval, maxval), new at each run.",
     .inputs = {{"shape", kIndexTypes}, {"minval", kIndexTypes, kT}, {"maxval", kIndexTypes, kT}},
     .attrs = {&kSeed, &kSeed2},
     .traits = kStateful,
     .infer = InferIntegers,
     .kernel = RunIntegers},
};

}  // namespace
}  // namespace graphd::runtime
