// Finds the sampled classes that happen to be true ones, so that a loss can leave them out.

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <limits>

#include "runtime/core/charge.h"
#include "runtime/kernels/pacer.h"
#include "runtime/ops/nn/candidate_rules.h"
#include "runtime/ops/random_streams.h"

namespace graphd::runtime {
namespace {

void InferHits(InferContext& context) {
  TrueClassesShape(context);
  context.ShapeOfRank(1, 1);
  for (const DType dtype : {DType::kInt32, DType::kInt64, DType::kFloat32}) {
    context.AddOutput(dtype, {kUnknownDim});
  }
}

void FindHits(KernelContext& context) {
  constexpr int64_t kMostBytesPerEntry = 40;
  const Charge room(context.account(), kMostBytesPerEntry * context.input(1).size());
  absl::flat_hash_map<int64_t, int64_t> places;
  places.reserve(context.input(1).size());
  kernels::Pacer pacer(context.workspace());
  int64_t place = 0;
  for (const int64_t id : context.input(1).values<int64_t>()) {
    pacer.Step();
    places[id] = place++;
  }
  const std::span<const int64_t> classes = context.input(0).values<int64_t>();
  const Shape hits{
      std::ranges::count_if(classes, pacer.Paced([&](int64_t id) { return places.contains(id); }))};
  auto* rows = context.AllocateOutput(0, hits).mutable_data<int32_t>();
  auto* columns = context.AllocateOutput(1, hits).mutable_data<int64_t>();
  for (int64_t i = 0; i < std::ssize(classes); ++i, pacer.Step()) {
    if (const auto found = places.find(classes[i]); found != places.end()) {
      *rows++ = static_cast<int32_t>(i / context.attr(kNumTrue));
      *columns++ = found->second;
    }
  }
  std::fill_n(context.AllocateOutput(2, hits).mutable_data<float>(), hits[0],
              std::numeric_limits<float>::lowest());
}

const RegisterOps kOps{
    {.name = "ComputeAccidentalHits",
     .doc = "The row of each true class that was sampled too, its place there, and a low logit.",
     .inputs = {kTrueClasses, {"sampled_candidates", {DType::kInt64}}},
     .outputs = {"indices", "ids", "weights"},
     .attrs = {&kNumTrue, &kSeed, &kSeed2},
     .infer = InferHits,
     .kernel = FindHits},
};

}  // namespace
}  // namespace graphd::runtime
