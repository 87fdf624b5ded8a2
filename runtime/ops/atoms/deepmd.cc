// The ops that DeePMD's se_e2_a models add to TensorFlow's. The first axis counts frames.

#include "runtime/kernels/atoms/environment.h"
#include "runtime/ops/atoms/atom_rules.h"

namespace graphd::runtime {
namespace {

using kernels::kSlotComponents;
using kernels::Vector3;

const Attr<double> kCutoff{"rcut_r"};
const Attr<double> kSmoothFrom{"rcut_r_smth"};
const Attr<std::vector<int64_t>> kSlotsByType{"sel_a"};
const Attr<int64_t> kSlots{"n_a_sel"};

constexpr int64_t kMostSlots = 1 << 20;
constexpr int64_t kPeriodicMesh = 6;

int64_t CheckedSlots(int64_t slots, int64_t least) {
  Require(slots >= least && slots <= kMostSlots, kBadAttribute,
          "an atom has from {} to {} slots for neighbours, got {}", least, kMostSlots, slots);
  return slots;
}

// `natoms` starts with the number of the atoms that are owned, and that of all.
void RequireNoGhosts(const Tensor& natoms, int64_t atoms) {
  const std::span counts = natoms.values<int32_t>();
  Require(counts.size() >= 2 && counts[0] == atoms && counts[1] == atoms, kBadValue,
          "natoms must start with the number of atoms, {}, twice", atoms);
}

void InferEnvironment(InferContext& context) {
  RequireCutoff(context.attr(kCutoff));
  Require(context.attr(kSmoothFrom) < context.attr(kCutoff), kBadAttribute,
          "rcut_r_smth must be below rcut_r");
  int64_t slots = 0;
  for (const int64_t count : context.attr(kSlotsByType)) slots += CheckedSlots(count, 0);
  CheckedSlots(slots, 1);
  const Shape types = context.ShapeOfRank(1, 2);
  const Shape statistics{std::ssize(context.attr(kSlotsByType)), slots * kSlotComponents};
  RequireShape(context, 0, "coord", {types[0], ScaleDim(types[1], 3)});
  RequireShape(context, 3, "box", {types[0], 9});
  RequireShape(context, 5, "davg", statistics);
  RequireShape(context, 6, "dstd", statistics);
  const int64_t mesh = context.ShapeOfRank(4, 1)[0];
  Require(mesh <= 0 || mesh == kPeriodicMesh, kUnsupported,
          "the mesh must be of length 6 (periodic) or 0 (open), got {}", mesh);
  for (const int64_t each : {kSlotComponents, 3 * kSlotComponents, int64_t{3}}) {
    context.AddOutput(DType::kFloat64, {types[0], ScaleDim(types[1], slots * each)});
  }
  context.AddOutput(DType::kInt32, {types[0], ScaleDim(types[1], slots)});
}

// The start of a frame's row.
template <class T>
const T* Row(const Tensor& tensor, int64_t frame) {
  return reinterpret_cast<const T*>(tensor.data() + tensor.bytes() / tensor.dim(0) * frame);
}
template <class T>
T* MutableRow(Tensor& tensor, int64_t frame) {
  return const_cast<T*>(Row<T>(tensor, frame));
}

void ProdEnvMatA(KernelContext& context) {
  const Tensor& types = context.input(1);
  const kernels::EnvironmentModel model{context.attr(kCutoff), context.attr(kSmoothFrom),
                                        context.attr(kSlotsByType), context.input(5).data<double>(),
                                        context.input(6).data<double>()};
  RequireNoGhosts(context.input(2), types.dim(1));
  RequireTypesBelow(types, std::ssize(model.slots_by_type));
  const bool periodic = context.input(4).size() == kPeriodicMesh;
  Tensor outputs[4];
  for (int i = 0; i < 4; ++i) outputs[i] = context.AllocateOutput(i);
  for (int64_t frame = 0; frame < types.dim(0); ++frame) {
    const kernels::Atoms atoms{std::span(Row<Vector3>(context.input(0), frame), types.dim(1)),
                               Row<int32_t>(types, frame),
                               periodic ? Row<Vector3>(context.input(3), frame) : nullptr};
    kernels::DescribeEnvironments(
        atoms, model,
        {MutableRow<double>(outputs[0], frame), MutableRow<Vector3>(outputs[1], frame),
         MutableRow<Vector3>(outputs[2], frame), MutableRow<int32_t>(outputs[3], frame)},
        context.workspace());
  }
}

// Checks the inputs that forces and virials share, and returns [frames, atoms].
Shape FramesAndAtoms(const InferContext& context) {
  const int64_t slots = CheckedSlots(context.attr(kSlots), 1);
  const Shape list = context.ShapeOfRank(context.num_inputs() - 2, 2);
  Require(list[1] == kUnknownDim || list[1] % slots == 0, kShapeMismatch,
          "a row of nlist must have {} slots for each atom, got {}", slots, list[1]);
  RequireShape(context, 0, "net_deriv", {list[0], ScaleDim(list[1], kSlotComponents)});
  RequireShape(context, 1, "in_deriv", {list[0], ScaleDim(list[1], 3 * kSlotComponents)});
  return {list[0], list[1] == kUnknownDim ? kUnknownDim : list[1] / slots};
}

kernels::EnvironmentGradient GradientOf(const KernelContext& context, int64_t frame) {
  const Tensor& list = context.input(context.num_inputs() - 2);
  const int64_t atoms = list.dim(1) / context.attr(kSlots);
  RequireNoGhosts(context.inputs().back(), atoms);
  for (const int32_t neighbour : std::span(Row<int32_t>(list, frame), list.dim(1))) {
    Require(neighbour < atoms, kIndexOutOfRange, "neighbour {} is not among {} atoms", neighbour,
            atoms);
  }
  return {atoms, context.attr(kSlots), Row<double>(context.input(0), frame),
          Row<Vector3>(context.input(1), frame), Row<int32_t>(list, frame)};
}

void InferForces(InferContext& context) {
  const Shape size = FramesAndAtoms(context);
  context.AddOutput(DType::kFloat64, {size[0], ScaleDim(size[1], 3)});
}

void ProdForceSeA(KernelContext& context) {
  Tensor& forces = context.AllocateOutput(0);
  for (int64_t frame = 0; frame < forces.dim(0); ++frame) {
    kernels::EnvironmentForces(GradientOf(context, frame), MutableRow<Vector3>(forces, frame),
                               context.workspace());
  }
}

void InferVirials(InferContext& context) {
  const Shape size = FramesAndAtoms(context);
  RequireShape(context, 2, "rij", {size[0], ScaleDim(size[1], 3 * context.attr(kSlots))});
  context.AddOutput(DType::kFloat64, {size[0], 9});
  context.AddOutput(DType::kFloat64, {size[0], ScaleDim(size[1], 9)});
}

void ProdVirialSeA(KernelContext& context) {
  Tensor& total = context.AllocateOutput(0);
  Tensor& by_atom = context.AllocateOutput(1);
  for (int64_t frame = 0; frame < total.dim(0); ++frame) {
    context.workspace().CheckCancelled();
    kernels::EnvironmentVirials(GradientOf(context, frame), Row<Vector3>(context.input(2), frame),
                                MutableRow<Vector3>(total, frame),
                                MutableRow<Vector3>(by_atom, frame), context.workspace());
  }
}

const RegisterOps kOps{
    {.name = "ProdEnvMatA",
     .doc = "DeePMD's smooth environment matrix of each atom, its derivatives and its neighbours.",
     .inputs = {{"coord", kDoubles},
                {"type", kInt32s},
                {"natoms", kInt32s},
                {"box", kDoubles},
                {"mesh", kInt32s},
                {"davg", kDoubles},
                {"dstd", kDoubles}},
     .outputs = {"descrpt", "descrpt_deriv", "rij", "nlist"},
     .attrs = {&kCutoff, &kSmoothFrom, &kSlotsByType},
     .infer = InferEnvironment,
     .kernel = ProdEnvMatA},
    {.name = "ProdForceSeA",
     .doc = "The forces, from the gradient of the energy by ProdEnvMatA's matrix.",
     .inputs =
         {{"net_deriv", kDoubles}, {"in_deriv", kDoubles}, {"nlist", kInt32s}, {"natoms", kInt32s}},
     .outputs = {"force"},
     .attrs = {&kSlots},
     .infer = InferForces,
     .kernel = ProdForceSeA},
    {.name = "ProdVirialSeA",
     .doc = "The virial, from the gradient of the energy by ProdEnvMatA's matrix.",
     .inputs = {{"net_deriv", kDoubles},
                {"in_deriv", kDoubles},
                {"rij", kDoubles},
                {"nlist", kInt32s},
                {"natoms", kInt32s}},
     .outputs = {"virial", "atom_virial"},
     .attrs = {&kSlots},
     .infer = InferVirials,
     .kernel = ProdVirialSeA},
};

}  // namespace
}  // namespace graphd::runtime
