#include "runtime/kernels/atoms/neighbours.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "runtime/core/error.h"

namespace graphd::kernels {
namespace {

constexpr double kMostBinsPerAxis = 1 << 30;
constexpr double kMostBinsInReach = 1 << 20;
// With more atoms in a bin, it pays to look into many small bins, which cover less space.
constexpr double kCrowded = 30;
constexpr int64_t kAtomsBetweenChecks = 1 << 12;

double Dot(const Vector3& a, const Vector3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

Vector3 Cross(const Vector3& a, const Vector3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

void AddMultiple(Vector3& sum, double factor, const Vector3& term) {
  for (int k = 0; k < 3; ++k) sum[k] += factor * term[k];
}

// Takes NaN to `low`.
int64_t FloorWithin(double x, double low, double high) {
  return static_cast<int64_t>(x > low ? std::floor(std::min(x, high)) : low);
}

}  // namespace

NeighbourSearch::NeighbourSearch(const Atoms& atoms, double cutoff, const Workspace& workspace)
    : atoms_(atoms),
      cutoff_(cutoff),
      workspace_(workspace),
      buckets_(std::bit_ceil<uint64_t>(atoms.size())),
      entries_(workspace.Scratch(atoms.size() * sizeof(Entry))),
      starts_(workspace.Scratch((buckets_ + 1) * sizeof(int64_t))) {
  Require(atoms.size() <= INT32_MAX, kLimitExceeded, "{} atoms are too many", atoms.size());
  SortIntoBins(1);
  if (Crowding() > kCrowded) SortIntoBins(2);
}

void NeighbourSearch::DivideCell() {
  const Vector3* cell = atoms_.cell;
  const double volume = Dot(cell[0], Cross(cell[1], cell[2]));
  Require(std::isnormal(volume), kBadValue, "a periodic cell needs a volume, got {}", volume);
  double bins_in_reach = 1;
  for (int axis = 0; axis < 3; ++axis) {
    AddMultiple(reciprocal_[axis], 1 / volume, Cross(cell[(axis + 1) % 3], cell[(axis + 2) % 3]));
    const double height = 1 / std::sqrt(Dot(reciprocal_[axis], reciprocal_[axis]));
    bins_[axis] = FloorWithin(height / bin_width_, 1, kMostBinsPerAxis);
    const double reach = std::ceil(cutoff_ * static_cast<double>(bins_[axis]) / height);
    bins_in_reach *= 2 * reach + 1;
    Require(bins_in_reach <= kMostBinsInReach, kBadValue,
            "the cell is only {:.3g} high, which is too little for a cutoff of {}", height,
            cutoff_);
    reach_[axis] = static_cast<int64_t>(reach);
  }
}

NeighbourSearch::Entry NeighbourSearch::Locate(int64_t atom) const {
  const Vector3& position = atoms_.positions[atom];
  Entry entry{.position = position, .atom = static_cast<int32_t>(atom)};
  for (int axis = 0; axis < 3; ++axis) {
    Require(std::isfinite(position[axis]), kBadValue, "atom {} has the coordinate {}", atom,
            position[axis]);
    if (atoms_.cell == nullptr) {
      entry.bin[axis] =
          FloorWithin(position[axis] / bin_width_, -kMostBinsPerAxis, kMostBinsPerAxis);
      continue;
    }
    const double fraction = Dot(position, reciprocal_[axis]);
    const double image = std::round(fraction);
    const auto bins = static_cast<double>(bins_[axis]);
    AddMultiple(entry.position, -image, atoms_.cell[axis]);
    entry.bin[axis] = FloorWithin((fraction - image + 0.5) * bins, 0, bins - 1);
  }
  return entry;
}

int64_t NeighbourSearch::BucketOf(const Bin& bin) const {
  uint64_t hash = 0;
  for (const int64_t index : bin) hash = (hash + index) * 0x9E3779B97F4A7C15;
  return static_cast<int64_t>(hash >> 32) & (buckets_ - 1);
}

void NeighbourSearch::SortIntoBins(int bins_per_cutoff) {
  bin_width_ = cutoff_ / bins_per_cutoff;
  reach_.fill(bins_per_cutoff);
  if (atoms_.cell != nullptr) DivideCell();
  const std::span starts(starts_.as<int64_t>(), buckets_ + 1);
  std::ranges::fill(starts, 0);
  for (int64_t atom = 0; atom < atoms_.size(); ++atom) {
    if (atom % kAtomsBetweenChecks == 0) workspace_.CheckCancelled();
    ++starts[BucketOf(Locate(atom).bin)];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (int64_t atom = atoms_.size() - 1; atom >= 0; --atom) {
    if (atom % kAtomsBetweenChecks == 0) workspace_.CheckCancelled();
    const Entry entry = Locate(atom);
    entries_.as<Entry>()[--starts[BucketOf(entry.bin)]] = entry;
  }
}

// How many atoms an atom finds in its bucket, on average.
double NeighbourSearch::Crowding() const {
  const int64_t* starts = starts_.as<int64_t>();
  double pairs = 0;
  for (int64_t i = 0; i < buckets_; ++i) pairs += std::pow(starts[i + 1] - starts[i], 2);
  return pairs / std::max<double>(atoms_.size(), 1);
}

void NeighbourSearch::ForEachNeighbour(int64_t atom, Visitor visit) const {
  const Entry centre = Locate(atom);
  for (int64_t i = -reach_[0]; i <= reach_[0]; ++i) {
    for (int64_t j = -reach_[1]; j <= reach_[1]; ++j) {
      workspace_.CheckCancelled();
      for (int64_t k = -reach_[2]; k <= reach_[2]; ++k) {
        Scan(centre, {centre.bin[0] + i, centre.bin[1] + j, centre.bin[2] + k}, visit);
      }
    }
  }
}

// A bin beyond the cell is an image of one within.
void NeighbourSearch::Scan(const Entry& centre, Bin bin, Visitor visit) const {
  const bool own_bin = bin == centre.bin;
  Vector3 shift{};
  for (int axis = 0; axis < 3 && atoms_.cell != nullptr; ++axis) {
    if (bin[axis] >= 0 && bin[axis] < bins_[axis]) continue;
    const int64_t image = (bin[axis] < 0 ? bin[axis] + 1 - bins_[axis] : bin[axis]) / bins_[axis];
    bin[axis] -= image * bins_[axis];
    AddMultiple(shift, static_cast<double>(image), atoms_.cell[axis]);
  }
  const int64_t* start = starts_.as<int64_t>() + BucketOf(bin);
  for (const Entry& other : std::span(entries_.as<Entry>() + start[0], start[1] - start[0])) {
    const Vector3 offset = {other.position[0] - centre.position[0] + shift[0],
                            other.position[1] - centre.position[1] + shift[1],
                            other.position[2] - centre.position[2] + shift[2]};
    const double squared = Dot(offset, offset);
    if (squared > cutoff_ * cutoff_ || other.bin != bin) continue;
    if (!own_bin || other.atom != centre.atom) visit(other.atom, offset, squared);
  }
}

}  // namespace graphd::kernels
