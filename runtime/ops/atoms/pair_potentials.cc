// Classical potentials.

#include <limits>

#include "runtime/kernels/atoms/lennard_jones.h"
#include "runtime/ops/atoms/atom_rules.h"

namespace graphd::runtime {
namespace {

using kernels::Vector3;

const Attr<double> kCutoff{"cutoff"};
const Attr<double> kSmoothFrom{"smooth_from", std::numeric_limits<double>::infinity()};
const Attr<bool> kPeriodic{"periodic", true};

void InferLennardJones(InferContext& context) {
  RequireCutoff(context.attr(kCutoff));
  Require(context.attr(kSmoothFrom) >= 0, kBadAttribute, "smooth_from must not be negative");
  const int64_t atoms = context.ShapeOfRank(1, 1)[0];
  const int64_t types = context.ShapeOfRank(3, 2)[0];
  RequireShape(context, 0, "positions", {atoms, 3});
  RequireShape(context, 2, "cell", {3, 3});
  RequireShape(context, 3, "epsilon", {types, types});
  RequireShape(context, 4, "sigma", {types, types});
  for (Shape shape : {Shape{}, Shape{atoms, 3}, Shape{3, 3}}) {
    context.AddOutput(DType::kFloat64, std::move(shape));
  }
}

void LennardJones(KernelContext& context) {
  const Tensor& types = context.input(1);
  const kernels::LennardJones model{context.input(3).dim(0), context.input(3).data<double>(),
                                    context.input(4).data<double>(), context.attr(kCutoff),
                                    context.attr(kSmoothFrom)};
  RequireTypesBelow(types, model.types);
  const kernels::Atoms atoms{std::span(context.input(0).data<Vector3>(), types.size()),
                             types.data<int32_t>(),
                             context.attr(kPeriodic) ? context.input(2).data<Vector3>() : nullptr};
  *context.AllocateOutput(0).mutable_data<double>() =
      model.Evaluate(atoms, context.AllocateOutput(1).mutable_data<Vector3>(),
                     context.AllocateOutput(2).mutable_data<Vector3>(), context.workspace());
}

const RegisterOps kOps{
    {.name = "LennardJones",
     .doc = "The 12-6 potential, shifted to zero at the cutoff or smoothed from `smooth_from` on.",
     .inputs = {{"positions", kDoubles},
                {"types", kInt32s},
                {"cell", kDoubles},
                {"epsilon", kDoubles},
                {"sigma", kDoubles}},
     .outputs = {"energy", "forces", "virial"},
     .attrs = {&kCutoff, &kSmoothFrom, &kPeriodic},
     .infer = InferLennardJones,
     .kernel = LennardJones},
};

}  // namespace
}  // namespace graphd::runtime
