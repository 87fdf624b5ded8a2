// Ops that draw classes to set against the true ones, for losses over many classes.

#include <absl/container/flat_hash_set.h>

#include <cmath>

#include "runtime/core/charge.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/new_tensors.h"
#include "runtime/kernels/pacer.h"
#include "runtime/ops/nn/candidate_rules.h"
#include "runtime/ops/random_streams.h"

namespace graphd::runtime {
namespace {

const Attr<int64_t> kNumSampled{"num_sampled"};
const Attr<bool> kUnique{"unique"};
const Attr<int64_t> kRange{"range_max"};
const Attr<std::string> kVocabularyFile{"vocab_file", ""};
const Attr<double> kDistortion{"distortion", 1.0};
const Attr<int64_t> kReservedIds{"num_reserved_ids", 0};
const Attr<int64_t> kShards{"num_shards", 1};
const Attr<int64_t> kShard{"shard", 0};
const Attr<std::vector<double>> kUnigrams{"unigrams", {}};

enum class Law { kUniform, kLogUniform, kWeighted };

class Sampler {
 public:
  Sampler(Law law, const KernelContext& context)
      : law_(law),
        range_(context.attr(kRange)),
        workspace_(context.workspace()),
        stream_(TakeStreamFor(context, 2 * context.attr(kNumSampled))),
        numbers_(Tensor::Allocate(law == Law::kUniform ? DType::kInt64 : DType::kFloat64, {kChunk},
                                  context.account())) {
    if (law == Law::kWeighted) totals_ = context.input(1).values<double>();
  }

  int64_t draws() const { return draws_; }

  int64_t Draw() {
    const int64_t next = draws_++ % kChunk;
    if (next == 0) Refill();
    if (law_ == Law::kUniform) return numbers_.data<int64_t>()[next];
    const double uniform = numbers_.data<double>()[next];
    if (law_ == Law::kLogUniform) {
      return static_cast<int64_t>(std::expm1(uniform * std::log1p(range_))) % range_;
    }
    const auto last = totals_.end() - 1;
    return std::upper_bound(totals_.begin(), last, uniform * *last) - totals_.begin();
  }

  double Probability(int64_t id) const {
    Require(id >= 0 && id < range_, kIndexOutOfRange, "class {} is not in [0, {})", id, range_);
    if (law_ == Law::kUniform) return 1.0 / range_;
    if (law_ == Law::kLogUniform) return std::log1p(1 / (id + 1.0)) / std::log1p(range_);
    return (totals_[id] - (id > 0 ? totals_[id - 1] : 0)) / totals_.back();
  }

 private:
  static constexpr int64_t kChunk = 128;

  void Refill() {
    workspace_.CheckCancelled();
    if (law_ == Law::kUniform) {
      FillRandomIntegers(0, range_, stream_, numbers_, workspace_);
    } else {
      FillRandom(kernels::Distribution::kUniform, stream_, numbers_, workspace_);
    }
    stream_.position += kChunk / 2;
  }

  const Law law_;
  const int64_t range_;
  const kernels::Workspace& workspace_;
  kernels::RandomStream stream_;
  Tensor numbers_;
  std::span<const double> totals_;  // The running sums of the weights.
  int64_t draws_ = 0;
};

void InferSamples(InferContext& context) {
  const int64_t count = context.attr(kNumSampled);
  Require(count > 0, kBadAttribute, "'num_sampled' must be positive, got {}", count);
  context.AddOutput(DType::kInt64, {count});
  context.AddOutput(DType::kFloat32, TrueClassesShape(context));
  context.AddOutput(DType::kFloat32, {count});
}

void InferSamplesInRange(InferContext& context) {
  const int64_t range = context.attr(kRange);
  const int64_t least = context.attr(kUnique) ? context.attr(kNumSampled) : 1;
  Require(range >= least && range <= kMaxElements, kBadAttribute,
          "cannot draw {} different classes out of {}", least, range);
  InferSamples(context);
}

void Sample(Law law, KernelContext& context) {
  // Weights may leave too few classes that can come up.
  constexpr int64_t kMostRepeats = 1 << 24;
  Tensor& sampled = context.AllocateOutput(0);
  Sampler sampler(law, context);
  const bool unique = context.attr(kUnique);
  constexpr int64_t kMostBytesPerEntry = 24;
  const int64_t entries = unique ? sampled.size() : 0;
  const Charge room(context.account(), kMostBytesPerEntry * entries);
  absl::flat_hash_set<int64_t> seen;
  seen.reserve(entries);
  kernels::Pacer pacer(context.workspace());
  for (int64_t& id : std::span(sampled.mutable_data<int64_t>(), sampled.size())) {
    const int64_t limit = sampler.draws() + kMostRepeats;
    do {
      Require(sampler.draws() < limit, kBadValue, "only {} classes are likely enough to be drawn",
              seen.size());
      id = sampler.Draw();
    } while (unique && !seen.insert(id).second);
  }
  const auto expected_count = [&, draws = static_cast<double>(sampler.draws())](int64_t id) {
    pacer.Step();
    const double p = sampler.Probability(id);
    return static_cast<float>(draws == sampled.size() ? p * draws
                                                      : -std::expm1(draws * std::log1p(-p)));
  };
  std::ranges::transform(context.input(0).values<int64_t>(),
                         context.AllocateOutput(1).mutable_data<float>(), expected_count);
  std::ranges::transform(sampled.values<int64_t>(), context.AllocateOutput(2).mutable_data<float>(),
                         expected_count);
}

OpDef SamplerOp(std::string_view name, std::string_view doc, Law law) {
  OpDef op{.name = name,
           .doc = doc,
           .inputs = {kTrueClasses},
           .outputs = {"sampled_candidates", "true_expected_count", "sampled_expected_count"},
           .attrs = {&kNumTrue, &kNumSampled, &kUnique, &kSeed, &kSeed2, &kRange},
           .traits = kStateful,
           .infer = InferSamplesInRange,
           .kernel = [law](KernelContext& context) { Sample(law, context); }};
  if (law == Law::kWeighted) op.inputs.push_back({"totals", {DType::kFloat64}});
  return op;
}

// The weights are summed once, for the plan.
std::vector<Value> ExpandUnigrams(Expansion& expansion) {
  Builder& builder = expansion.builder();
  Require(expansion.attr(kVocabularyFile).empty() && expansion.attr(kShards) == 1 &&
              expansion.attr(kShard) == 0,
          kUnsupported, "only one shard, with its weights in 'unigrams', is supported");
  const std::vector<double>& weights = expansion.attr(kUnigrams);
  const int64_t range = expansion.attr(kRange);
  const int64_t reserved = expansion.attr(kReservedIds);
  Require(reserved >= 0 && range > reserved && range - reserved == std::ssize(weights),
          kBadAttribute, "{} reserved ids and {} weights do not make a range of {}", reserved,
          weights.size(), range);
  Tensor totals = kernels::Zeros(DType::kFloat64, {range}, builder.workspace());
  double* next = totals.mutable_data<double>() + reserved;
  double total = 0;
  for (const double weight : weights) {
    Require(weight >= 0, kBadAttribute, "a weight cannot be {}", weight);
    *next++ = total += std::pow(weight, expansion.attr(kDistortion));
  }
  NamedAttrs attrs = {{"unique", expansion.attr(kUnique)}};
  for (const Attr<int64_t>* spec : {&kNumTrue, &kNumSampled, &kSeed, &kSeed2, &kRange}) {
    attrs.emplace_back(spec->name, expansion.attr(*spec));
  }
  return builder.MultiOp("_WeightedCandidateSampler",
                         {expansion.input(0), builder.Constant(std::move(totals))}, attrs);
}

OpDef UnigramSamplerOp() {
  OpDef op = SamplerOp("FixedUnigramCandidateSampler",
                       "Draws classes by `unigrams` to the power of `distortion`.", Law::kUniform);
  op.attrs.insert(op.attrs.end(),
                  {&kVocabularyFile, &kDistortion, &kReservedIds, &kShards, &kShard, &kUnigrams});
  return {.name = op.name,
          .doc = op.doc,
          .inputs = op.inputs,
          .outputs = op.outputs,
          .attrs = op.attrs,
          .expand = ExpandUnigrams};
}

OpDef AllSamplerOp() {
  OpDef op = SamplerOp("AllCandidateSampler", "Every class, once.", Law::kUniform);
  std::erase(op.attrs, &kRange);
  op.traits = 0;
  op.infer = InferSamples;
  op.kernel = [](KernelContext& context) {
    Tensor& sampled = context.AllocateOutput(0);
    kernels::Pacer pacer(context.workspace());
    for (int64_t id = 0; id < sampled.size(); ++id, pacer.Step())
      sampled.mutable_data<int64_t>()[id] = id;
    for (const int counts : {1, 2}) {
      kernels::Fill(Tensor::Scalar(1.0F), context.AllocateOutput(counts), context.workspace());
    }
  };
  return op;
}

const RegisterOps kOps{
    SamplerOp("UniformCandidateSampler",
              "Draws classes evenly, and says how often those and the true ones are expected.",
              Law::kUniform),
    SamplerOp("LogUniformCandidateSampler", "Draws classes by about 1 / (class + 1).",
              Law::kLogUniform),
    SamplerOp("_WeightedCandidateSampler", "Draws classes by their weights.", Law::kWeighted),
    UnigramSamplerOp(),
    AllSamplerOp(),
};

}  // namespace
}  // namespace graphd::runtime
