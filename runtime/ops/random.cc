// Ops that fill a shape with random numbers. Given the same seeds, they draw TensorFlow's.

#include "runtime/graph/builder.h"
#include "runtime/graph/variable.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/random_streams.h"
#include "runtime/ops/variable_rules.h"

namespace graphd::runtime {
namespace {

using enum kernels::Distribution;
using kernels::RandomStream;

constexpr TypeSet kWordTypes = kIndexTypes | kUInt64 | TypeSet{DType::kUInt32};

const Attr<DType> kFloatType{"dtype", DType::kFloat32};
const Attr<DType> kBitsType{"dtype", DType::kUInt64};

// One way to choose a stream. Its inputs follow the shape.
struct Seeding {
  std::vector<Arg> inputs;
  void (*check)(InferContext&);
  RandomStream (*stream)(const KernelContext&);
};

const Seeding kRunning{{},
                       [](InferContext&) {},
                       [](const KernelContext& context) {
                         return TakeStreamFor(context, context.output_shape(0).num_elements());
                       }};
const Seeding kSeeded{{{"seed", kIndexTypes}},
                      [](InferContext& context) { CheckSeeds(context, 1); },
                      [](const KernelContext& context) { return SeededStream(context, 1); }};
const Seeding kKeyed{{{"key", kUInt64}, {"counter", kUInt64}, {"alg", kIndexTypes}},
                     CheckKeyAndCounter,
                     StreamAtCounter};

OpDef RandomOp(std::string_view name, std::string_view doc, const Seeding& seeding,
               std::function<DType(InferContext&)> dtype) {
  OpDef op{.name = name, .doc = doc, .inputs = {{"shape", kIndexTypes}}};
  op.inputs.insert(op.inputs.end(), seeding.inputs.begin(), seeding.inputs.end());
  if (&seeding == &kRunning) {
    op.attrs = {&kSeed, &kSeed2};
    op.traits = kStateful;
  }
  op.infer = [&seeding, dtype = std::move(dtype)](InferContext& context) {
    seeding.check(context);
    context.AddOutput(dtype(context), SpelledShape(context, 0));
  };
  return op;
}

OpDef FloatsOp(std::string_view name, std::string_view doc, const Seeding& seeding,
               kernels::Distribution distribution) {
  OpDef op = RandomOp(name, doc, seeding,
                      [](InferContext& context) { return TypeAttr(context, kFloatType, kFloats); });
  op.attrs.insert(op.attrs.begin(), &kFloatType);
  op.kernel = [&seeding, distribution](KernelContext& context) {
    kernels::FillRandom(distribution, seeding.stream(context), context.AllocateOutput(0),
                        context.workspace());
  };
  return op;
}

OpDef IntegersOp(std::string_view name, std::string_view doc, const Seeding& seeding) {
  const int minval = static_cast<int>(seeding.inputs.size()) + 1;
  OpDef op = RandomOp(name, doc, seeding, [minval](InferContext& context) {
    for (const int bound : {minval, minval + 1}) context.ShapeOfRank(bound, 0);
    return context.dtype(minval);
  });
  op.inputs.insert(op.inputs.end(), {{"minval", kWordTypes, kT}, {"maxval", kWordTypes, kT}});
  op.kernel = [&seeding, minval](KernelContext& context) {
    Tensor& output = context.AllocateOutput(0);
    if (output.size() == 0) return;
    Dispatch<int32_t, int64_t, uint32_t, uint64_t>(output.dtype(), [&]<class T>(T) {
      const T low = context.input(minval).scalar<T>();
      const T high = context.input(minval + 1).scalar<T>();
      Require(low < high, kBadValue, "'minval' must be below 'maxval', got {} and {}", low, high);
      kernels::FillRandomIntegers(low, high, seeding.stream(context), output, context.workspace());
    });
  };
  return op;
}

OpDef BitsOp(std::string_view name, std::string_view doc, const Seeding& seeding) {
  OpDef op = RandomOp(name, doc, seeding, [](InferContext& context) {
    return TypeAttr(context, kBitsType, kWordTypes);
  });
  op.attrs.push_back(&kBitsType);
  op.kernel = [&seeding](KernelContext& context) {
    kernels::FillRandomIntegers(0, 0, seeding.stream(context), context.AllocateOutput(0),
                                context.workspace());
  };
  return op;
}

void InferKeyCounter(InferContext& context) {
  CheckSeeds(context, 0);
  for (const int64_t words : {1, 2}) context.AddOutput(DType::kUInt64, {words});
}

void RunKeyCounter(KernelContext& context) {
  const RandomStream stream = SeededStream(context, 0);
  context.SetOutput(0, Tensor::Of<uint64_t>({1}, {stream.key}, context.account()));
  context.SetOutput(1,
                    Tensor::Of<uint64_t>({2}, {stream.position, stream.lane}, context.account()));
}

std::vector<Value> ExpandAlgorithm(Expansion& expansion) {
  return {expansion.builder().Scalar(kPhilox, DType::kInt32)};
}

std::vector<Value> ExpandKeyCounterAlgorithm(Expansion& expansion) {
  std::vector<Value> results =
      expansion.builder().MultiOp("StatelessRandomGetKeyCounter", {expansion.input(0)});
  results.push_back(ExpandAlgorithm(expansion).front());
  return results;
}

// The state is the counter's two words, and then the key.
constexpr int64_t kStateWords = 3;

void InferSkip(InferContext& context) {
  CheckAlgorithm(context, 1);
  context.ShapeOfRank(2, 0);
  context.AddOutput(DType::kInt64, {kStateWords});
}

void RunSkip(KernelContext& context) {
  Tensor& before = context.AllocateOutput(0);
  const uint64_t positions =
      context.input(2).scalar<uint64_t>() * kernels::kRandomPositionsPerElement;
  Variable::In(context.input(0)).Update(context.workspace(), [&](Tensor& state, const auto&) {
    CheckHeldType(state.dtype(), DType::kInt64);
    CheckHeldShape(state.shape(), {kStateWords});
    std::copy_n(state.data(), state.bytes(), before.mutable_data());
    auto* counter = state.mutable_data<uint64_t>();
    counter[0] += positions;
    if (counter[0] < positions) ++counter[1];
  });
}

const RegisterOps kOps{
    FloatsOp("RandomUniform", "Uniform numbers in [0, 1), new at each run.", kRunning, kUniform),
    FloatsOp("RandomStandardNormal", "Normal numbers of mean 0 and deviation 1, new at each run.",
             kRunning, kNormal),
    FloatsOp("TruncatedNormal", "Standard normal numbers that lie within (-2, 2), new at each run.",
             kRunning, kTruncatedNormal),
    IntegersOp("RandomUniformInt", "Uniform integers in [minval, maxval), new at each run.",
               kRunning),
    FloatsOp("StatelessRandomUniform",
             "Uniform numbers in [0, 1) that follow from a pair of seeds.", kSeeded, kUniform),
    FloatsOp("StatelessRandomNormal", "Standard normal numbers that follow from a pair of seeds.",
             kSeeded, kNormal),
    FloatsOp("StatelessTruncatedNormal", "TruncatedNormal, following from a pair of seeds.",
             kSeeded, kTruncatedNormal),
    IntegersOp("StatelessRandomUniformInt", "RandomUniformInt, following from a pair of seeds.",
               kSeeded),
    BitsOp("StatelessRandomUniformFullInt",
           "Integers of the type's whole range that follow from a pair of seeds.", kSeeded),
    FloatsOp("StatelessRandomUniformV2", "StatelessRandomUniform, from Philox's key and counter.",
             kKeyed, kUniform),
    FloatsOp("StatelessRandomNormalV2", "StatelessRandomNormal, from Philox's key and counter.",
             kKeyed, kNormal),
    FloatsOp("StatelessTruncatedNormalV2",
             "StatelessTruncatedNormal, from Philox's key and counter.", kKeyed, kTruncatedNormal),
    IntegersOp("StatelessRandomUniformIntV2",
               "StatelessRandomUniformInt, from Philox's key and counter.", kKeyed),
    BitsOp("StatelessRandomUniformFullIntV2",
           "StatelessRandomUniformFullInt, from Philox's key and counter.", kKeyed),
    {.name = "StatelessRandomGetKeyCounter",
     .doc = "The key and counter that a pair of seeds stands for.",
     .inputs = {{"seed", kIndexTypes}},
     .outputs = {"key", "counter"},
     .infer = InferKeyCounter,
     .kernel = RunKeyCounter},
    {.name = "StatelessRandomGetAlg",
     .doc = "The number of Philox, 1.",
     .outputs = {"alg"},
     .expand = ExpandAlgorithm},
    {.name = "StatelessRandomGetKeyCounterAlg",
     .doc = "StatelessRandomGetKeyCounter and StatelessRandomGetAlg together.",
     .inputs = {{"seed", kIndexTypes}},
     .outputs = {"key", "counter", "alg"},
     .expand = ExpandKeyCounterAlgorithm},
    {.name = "RngReadAndSkip",
     .doc = "The counter and key in a variable, which then moves past `delta` numbers.",
     .inputs = {kResource, {"alg", kIndexTypes}, {"delta", kUInt64}},
     .outputs = {"value"},
     .traits = kStateful,
     .infer = InferSkip,
     .kernel = RunSkip},
};

}  // namespace
}  // namespace graphd::runtime
