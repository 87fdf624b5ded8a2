#pragma once

#include "client/workflow/atoms/structure.h"
#include "client/workflow/engine/services.h"
#include "client/workflow/file/setting.h"

namespace graphd::workflow {

// Atoms in a graph. Their elements are built into it.
struct GraphAtoms {
  const std::vector<const Element*>& elements;
  bool periodic;
  Output positions;  // [atoms, 3]
  Output cell;       // [3, 3]
};

struct Prediction {
  Output energy;  // []
  Output forces;  // [atoms, 3]
  Output virial;  // [3, 3]
};

struct Potential {
  std::string name;                      // For messages.
  std::string identity;                  // Two that have the same give the same results.
  std::vector<const Element*> elements;  // Those that it knows, by type. None stands for all.
  std::function<Prediction(Daemon&, const GraphAtoms&)> predict;
};

// A frozen se_e2_a graph. Fails, naming it, on any other format or descriptor.
Potential DeepmdPotential(const fs::path& model);

inline const Names kLennardJonesKeys = {"epsilon", "sigma", "rc", "smooth", "ro"};
Potential LennardJonesPotential(const Setting& params);

// The node `potter`.
struct Potter {
  // With `opens_models` false, the committee lacks those of files.
  Potter(const Setting& settings, bool opens_models);

  std::vector<Potential> committee;  // The first drives the motion.
  std::optional<bool> estimates_uncertainty;
  Setting recipe;  // Makes it again, in any working directory.
};

// The elements that a list of symbols names.
std::vector<const Element*> ReadElements(const Setting& symbols);

// The type of each atom.
std::vector<int32_t> TypesOf(const std::vector<const Element*>& atoms,
                             const std::vector<const Element*>& by_type);

}  // namespace graphd::workflow
