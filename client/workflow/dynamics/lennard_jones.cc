// The parameters and their defaults are those of ASE's calculator.

#include <cmath>
#include <map>

#include "client/workflow/dynamics/potential.h"

namespace graphd::workflow {
namespace {

bool IsByElement(const Setting& parameter) { return parameter.form == Setting::Form::kMap; }

// The parameter of each type, from one number or from a mapping of elements to numbers.
std::vector<double> ByType(const Setting& parameter, const Names& symbols) {
  if (IsByElement(parameter)) parameter.AllowOnly(symbols);
  std::vector<double> values;
  for (size_t type = 0; type < std::max<size_t>(symbols.size(), 1); ++type) {
    const bool listed = IsByElement(parameter) && !symbols.empty();
    values.push_back((listed ? parameter[symbols[type]] : parameter).NotNegative());
  }
  return values;
}

Tensor ForEachPair(const std::vector<double>& values, double (*mix)(double, double)) {
  std::vector<double> pairs;
  for (const double a : values) {
    for (const double b : values) pairs.push_back(mix(a, b));
  }
  return Tensor::Of<double>({std::ssize(values), std::ssize(values)}, pairs);
}

}  // namespace

Potential LennardJonesPotential(const Setting& params) {
  const Setting epsilon = params.Get("epsilon", 1);
  const Setting sigma = params.Get("sigma", 1);
  const Setting& listing = IsByElement(epsilon) ? epsilon : sigma;
  const Names symbols = IsByElement(listing) ? listing.Keys() : Names();
  std::vector<const Element*> elements;
  for (const std::string& symbol : symbols) {
    elements.push_back(FindElement(symbol));
    if (elements.back() == nullptr) listing.Refuse("'{}' is not an element", symbol);
  }

  const std::vector<double> sigmas = ByType(sigma, symbols);
  const Tensor depths =
      ForEachPair(ByType(epsilon, symbols), [](double a, double b) { return std::sqrt(a * b); });
  const Tensor widths = ForEachPair(sigmas, [](double a, double b) { return (a + b) / 2; });
  const double cutoff = params.Get("rc", 3 * std::ranges::max(sigmas)).Positive();
  const bool smooth = params.Get("smooth", false).Flag();
  const double smooth_from = smooth ? params.Get("ro", 0.66 * cutoff).NotNegative() : cutoff;
  if (smooth && smooth_from >= cutoff) params["ro"].Refuse("'ro' must be below 'rc', {}", cutoff);

  std::string identity = fmt::format("lj {} {}", cutoff, smooth_from);
  for (const std::string& symbol : symbols) identity += ' ' + symbol;
  for (const Tensor& table : {depths, widths}) {
    for (const double value : table.values<double>()) identity += fmt::format(" {}", value);
  }
  const auto predict = [=](Daemon& daemon, const GraphAtoms& atoms) {
    const Tensor types =
        Tensor::Of({std::ssize(atoms.elements)}, TypesOf(atoms.elements, elements));
    const Output energy = daemon.session().Op(
        "LennardJones", {atoms.positions, types, atoms.cell, depths, widths},
        {{"cutoff", cutoff}, {"smooth_from", smooth_from}, {"periodic", atoms.periodic}});
    return Prediction{energy, energy.output(1), energy.output(2)};
  };
  return {"the Lennard-Jones potential", identity, elements, predict};
}

}  // namespace graphd::workflow
