#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <memory>
#include <optional>

#include "runtime/import/tensorflow/guard.h"
#include "runtime/import/tensorflow/schedule.h"
#include "runtime/import/tensorflow/site.h"

namespace graphd::runtime::tf_import {

// Translates units in their order, and turns Switch and Merge into If as it goes.
//
// Each tensor has a guard: the branches that must be taken for it to exist. Units that follow each
// other under one guard become one If, whose results are optionals; a Merge picks the one that has
// a value. A branch whose condition is a constant leaves no trace.
class Block {
 public:
  // Told, in order, of the source nodes behind each stretch of nodes that the block has added.
  using Listener = std::function<void(const std::vector<const SourceNode*>&)>;

  explicit Block(Site& site, Listener listener = nullptr);
  ~Block();

  // A tensor that is defined stays so, even if its node is translated.
  void Define(SourceTensor tensor, const Operand& operand);
  // Returns the results.
  Operands Translate(const Units& units, std::span<const SourceTensor> results);

 private:
  struct Entry {
    Operand operand;
    Guard guard = {};
    // If the operand is an optional, the type of what is in it.
    std::optional<TensorType> wrapped = {};
  };
  struct Region;

  void NoteLastUses(const Units& units, std::span<const SourceTensor> results);
  void Translate(const Unit& unit);
  void TranslateSwitch(const SourceNode& node);
  void TranslateMerge(const SourceNode& node);
  void Compute(const Unit& unit, const Guard& guard);
  Operand Import(SourceTensor tensor);
  void CloseRegion();

  const Entry& Find(SourceTensor tensor) const;
  Guard GuardOf(const Unit& unit) const;
  Guard GuardOf(SourceTensor tensor) const;
  // Of the entries that exist, the first; and its position.
  std::pair<Entry, Value> FirstOf(const std::vector<Entry>& entries);
  void Tell(const std::vector<const SourceNode*>& nodes) const;

  Site& site_;
  const Listener listener_;
  Conditions conditions_;
  absl::flat_hash_map<SourceTensor, Entry> entries_;
  absl::flat_hash_map<const SourceNode*, Guard> guards_;  // A node that has none always runs.
  absl::flat_hash_map<SourceTensor, size_t> last_uses_;
  size_t position_ = 0;
  std::unique_ptr<Region> region_;
};

}  // namespace graphd::runtime::tf_import
