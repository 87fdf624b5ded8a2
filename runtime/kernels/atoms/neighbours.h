#pragma once

#include <absl/functional/function_ref.h>

#include <array>
#include <cstdint>
#include <span>

#include "runtime/kernels/workspace.h"

namespace graphd::kernels {

using Vector3 = std::array<double, 3>;

// One configuration of atoms.
struct Atoms {
  std::span<const Vector3> positions;
  const int32_t* types;
  const Vector3* cell;  // Three vectors; null if nothing is periodic.

  int64_t size() const { return std::ssize(positions); }
};

// Finds the atoms near each atom, periodic images included. Atoms are sorted into bins, and the
// bins are hashed, so time and memory are linear however empty the space is.
class NeighbourSearch {
 public:
  // `offset` leads from the atom to this image of its neighbour.
  using Visitor = absl::FunctionRef<void(int32_t neighbour, const Vector3& offset, double squared)>;

  // Fails on a position that is not finite, and on a cell that is flat or absurdly thin.
  NeighbourSearch(const Atoms& atoms, double cutoff, const Workspace& workspace);

  // The order depends on the positions alone. Safe across threads.
  void ForEachNeighbour(int64_t atom, Visitor visit) const;

 private:
  using Bin = std::array<int64_t, 3>;
  struct Location {
    Vector3 position;  // In the cell that is centred on the origin.
    Bin bin;
  };
  struct Entry {
    Vector3 position;
    uint64_t hash;  // Of its bin. All 64 bits tell the bins of one bucket apart.
    int32_t atom;
  };
  // A bin, and what takes its atoms to where they are seen. It is built up axis by axis.
  struct Image {
    uint64_t hash = 0;
    Vector3 shift = {};
    bool is_shifted = false;  // By whole cells.
  };

  void DivideCell();
  Location Locate(int64_t atom) const;
  Image Along(int axis, int64_t index, Image image) const;
  Entry EntryOf(int64_t atom) const;
  int64_t BucketOf(uint64_t hash) const {
    return static_cast<int64_t>((hash >> 32) * buckets_ >> 32);
  }
  void SortIntoBins(int bins_per_cutoff);
  double Crowding() const;

  const Atoms atoms_;
  const double cutoff_;
  const Workspace& workspace_;
  std::array<Vector3, 3> reciprocal_{};
  Bin bins_{};
  double bin_width_ = 0;  // At least.
  Bin reach_{};           // In bins, to either side.
  const int64_t buckets_;
  Buffer entries_;  // By bucket.
  Buffer starts_;   // Of each bucket among the entries.
};

}  // namespace graphd::kernels
