#include "runtime/kernels/atoms/neighbours.h"

#include <algorithm>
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
// The fractions of the roots of 2, 3 and 5, made odd.
constexpr uint64_t kHashFactors[] = {0x6A09E667F3BCC909, 0xBB67AE8584CAA73B, 0x3C6EF372FE94F82B};

double Dot(const Vector3& a, const Vector3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

Vector3 Cross(const Vector3& a, const Vector3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

Vector3 PlusMultiple(const Vector3& a, double factor, const Vector3& b) {
  return {a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]};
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
      buckets_(2 * atoms.size()),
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
    reciprocal_[axis] =
        PlusMultiple({}, 1 / volume, Cross(cell[(axis + 1) % 3], cell[(axis + 2) % 3]));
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

NeighbourSearch::Location NeighbourSearch::Locate(int64_t atom) const {
  const Vector3& position = atoms_.positions[atom];
  Location location{position};
  for (int axis = 0; axis < 3; ++axis) {
    Require(std::isfinite(position[axis]), kBadValue, "atom {} has the coordinate {}", atom,
            position[axis]);
    if (atoms_.cell == nullptr) {
      location.bin[axis] =
          FloorWithin(position[axis] / bin_width_, -kMostBinsPerAxis, kMostBinsPerAxis);
      continue;
    }
    const double fraction = Dot(position, reciprocal_[axis]);
    const double image = std::round(fraction);
    const auto bins = static_cast<double>(bins_[axis]);
    location.position = PlusMultiple(location.position, -image, atoms_.cell[axis]);
    location.bin[axis] = FloorWithin((fraction - image + 0.5) * bins, 0, bins - 1);
  }
  return location;
}

// A bin beyond the cell is an image of one within.
inline NeighbourSearch::Image NeighbourSearch::Along(int axis, int64_t index, Image image) const {
  if (atoms_.cell != nullptr && (index < 0 || index >= bins_[axis])) {
    const int64_t cells = (index < 0 ? index + 1 - bins_[axis] : index) / bins_[axis];
    index -= cells * bins_[axis];
    image.shift = PlusMultiple(image.shift, static_cast<double>(cells), atoms_.cell[axis]);
    image.is_shifted = true;
  }
  image.hash += index * kHashFactors[axis];
  return image;
}

NeighbourSearch::Entry NeighbourSearch::EntryOf(int64_t atom) const {
  const auto [position, bin] = Locate(atom);
  const Image own = Along(2, bin[2], Along(1, bin[1], Along(0, bin[0], {})));
  return {position, own.hash, static_cast<int32_t>(atom)};
}

void NeighbourSearch::SortIntoBins(int bins_per_cutoff) {
  bin_width_ = cutoff_ / bins_per_cutoff;
  reach_.fill(bins_per_cutoff);
  if (atoms_.cell != nullptr) DivideCell();
  const std::span starts(starts_.as<int64_t>(), buckets_ + 1);
  std::ranges::fill(starts, 0);
  for (int64_t atom = 0; atom < atoms_.size(); ++atom) {
    if (atom % kAtomsBetweenChecks == 0) workspace_.CheckCancelled();
    ++starts[BucketOf(EntryOf(atom).hash)];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (int64_t atom = atoms_.size() - 1; atom >= 0; --atom) {
    if (atom % kAtomsBetweenChecks == 0) workspace_.CheckCancelled();
    const Entry entry = EntryOf(atom);
    entries_.as<Entry>()[--starts[BucketOf(entry.hash)]] = entry;
  }
}

// How many atoms an atom finds in its bucket, on average.
double NeighbourSearch::Crowding() const {
  const int64_t* starts = starts_.as<int64_t>();
  double pairs = 0;
  for (int64_t i = 0; i < buckets_; ++i) pairs += std::pow(starts[i + 1] - starts[i], 2);
  return pairs / std::max<double>(atoms_.size(), 1);
}

// Whether an atom is in reach cannot be predicted, so those that are get listed without a branch.
void NeighbourSearch::ForEachNeighbour(int64_t atom, Visitor visit) const {
  struct Near {
    Vector3 offset;
    double squared;
    int32_t atom;
  };
  Near listed[64];
  size_t count = 0;
  const auto flush = [&] {
    for (const Near& near : std::span(listed, count)) visit(near.atom, near.offset, near.squared);
  };
  const double limit = cutoff_ * cutoff_;
  const auto [centre, bin] = Locate(atom);
  for (int64_t i = -reach_[0]; i <= reach_[0]; ++i) {
    workspace_.CheckCancelled();
    const Image plane = Along(0, bin[0] + i, {.shift = PlusMultiple({}, -1, centre)});
    for (int64_t j = -reach_[1]; j <= reach_[1]; ++j) {
      const Image row = Along(1, bin[1] + j, plane);
      for (int64_t k = -reach_[2]; k <= reach_[2]; ++k) {
        const Image image = Along(2, bin[2] + k, row);
        const int64_t itself = image.is_shifted ? -1 : atom;
        const int64_t* start = starts_.as<int64_t>() + BucketOf(image.hash);
        for (const Entry& other : std::span(entries_.as<Entry>() + start[0], start[1] - start[0])) {
          const Vector3 offset = PlusMultiple(other.position, 1, image.shift);
          const double squared = Dot(offset, offset);
          listed[count] = {offset, squared, other.atom};
          count += (squared <= limit) & (other.hash == image.hash) & (other.atom != itself);
          if (count < std::size(listed)) continue;
          flush();
          count = 0;
        }
      }
    }
  }
  flush();
}

}  // namespace graphd::kernels
