#include "runtime/kernels/atoms/lennard_jones.h"

#include <algorithm>

namespace graphd::kernels {
namespace {

struct Pair {
  double energy;
  double slope;  // By the square of the distance.
};

// An atom's half of each of its pairs.
struct Share {
  double energy = 0;
  Vector3 virial[3] = {};
};

Pair Plain(double epsilon, double sigma, double squared) {
  const double inverse = 1 / squared;
  const double ratio = sigma * sigma * inverse;
  const double sixth = ratio * ratio * ratio;
  return {4 * epsilon * sixth * (sixth - 1), -12 * epsilon * sixth * (2 * sixth - 1) * inverse};
}

Pair Truncated(const LennardJones& model, int64_t types, double squared) {
  const double outer = model.cutoff * model.cutoff;
  const double inner = model.smooth_from * model.smooth_from;
  const Pair pair = Plain(model.epsilon[types], model.sigma[types], squared);
  if (inner >= outer) {
    return {pair.energy - Plain(model.epsilon[types], model.sigma[types], outer).energy,
            pair.slope};
  }
  if (squared <= inner) return pair;
  const double u = (squared - inner) / (outer - inner);
  const double s = (1 - u) * (1 - u) * (1 + 2 * u);
  return {pair.energy * s, pair.slope * s - pair.energy * 6 * u * (1 - u) / (outer - inner)};
}

}  // namespace

double LennardJones::Evaluate(const Atoms& atoms, Vector3* forces, Vector3* virial,
                              const Workspace& workspace) const {
  const NeighbourSearch search(atoms, cutoff, workspace);
  Buffer memory = workspace.Scratch(atoms.size() * sizeof(Share));
  const std::span shares(memory.as<Share>(), atoms.size());
  workspace.ForEachRange(atoms.size(), 2000, 1, [&](int64_t begin, int64_t end) {
    for (int64_t atom = begin; atom < end; ++atom) {
      Share share;
      Vector3 force{};
      search.ForEachNeighbour(atom, [&](int32_t other, const Vector3& d, double squared) {
        const Pair pair = Truncated(*this, atoms.types[atom] * types + atoms.types[other], squared);
        share.energy += pair.energy / 2;
        for (int a = 0; a < 3; ++a) {
          force[a] += 2 * pair.slope * d[a];
          for (int b = 0; b < 3; ++b) share.virial[a][b] -= pair.slope * d[a] * d[b];
        }
      });
      shares[atom] = share;
      forces[atom] = force;
    }
  });

  double energy = 0;
  std::fill_n(virial, 3, Vector3{});
  for (const Share& share : shares) {
    energy += share.energy;
    for (int a = 0; a < 3; ++a) {
      for (int b = 0; b < 3; ++b) virial[a][b] += share.virial[a][b];
    }
  }
  return energy;
}

}  // namespace graphd::kernels
