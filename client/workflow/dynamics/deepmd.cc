#include <numeric>

#include "client/workflow/dynamics/deepmd_file.h"
#include "client/workflow/dynamics/potential.h"

namespace graphd::workflow {
namespace {

constexpr int64_t kPeriodicMesh = 6;

// The model wants its atoms sorted by type. Their counts are constants, so that a plan knows every
// shape.
Prediction Predict(Session& session, const Model& model, const std::vector<const Element*>& by_type,
                   const GraphAtoms& atoms) {
  std::vector<int32_t> types = TypesOf(atoms.elements, by_type);
  const int64_t count = std::ssize(types);
  std::vector<int32_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int32_t atom) { return types[atom]; });
  std::vector<int32_t> places(count);
  for (int32_t place = 0; place < count; ++place) places[order[place]] = place;
  std::vector<int32_t> counts(2, static_cast<int32_t>(count));
  counts.resize(2 + by_type.size());
  for (const int32_t type : types) ++counts[2 + type];
  std::ranges::sort(types);

  const auto ints = [&](const std::vector<int32_t>& values) {
    return session.Constant(Tensor::Of({std::ssize(values)}, values));
  };
  const auto reshaped = [&](const Output& x, const Input& shape) {
    return session.Op("Reshape", {x, shape});
  };
  const Ports outputs =
      model({{"t_coord",
              reshaped(session.Op("GatherV2", {atoms.positions, ints(order), 0}), {3 * count})},
             {"t_type", ints(types)},
             {"t_natoms", ints(counts)},
             {"t_box", reshaped(atoms.cell, {9})},
             {"t_mesh", ints(std::vector<int32_t>(atoms.periodic ? kPeriodicMesh : 0))}});
  return {reshaped(outputs["o_energy"], ints({})),
          session.Op("GatherV2", {reshaped(outputs["o_force"], {count, 3}), ints(places), 0}),
          reshaped(outputs["o_virial"], {3, 3})};
}

}  // namespace

Potential DeepmdPotential(const fs::path& model) {
  const DeepmdFile file(model);
  std::vector<const Element*> by_type;  // Null for a type that is no element.
  for (const std::string& symbol : file.type_map) by_type.push_back(FindElement(symbol));
  const auto predict = [=](Daemon& daemon, const GraphAtoms& atoms) {
    // A late stage may be the first to need the model, long after the results were keyed on it.
    daemon.Once("unchanged " + file.digest, [&] {
      Require(Digest(ReadBytes(model)) == file.digest, kBadFile,
              "{} has changed since this run began; run again", model.string());
      return true;
    });
    const ImportOptions options{.outputs = {"o_energy", "o_force", "o_virial"}};
    return Predict(daemon.session(), daemon.Import(model, file.digest, options), by_type, atoms);
  };
  return {model, file.digest, by_type, predict};
}

}  // namespace graphd::workflow
