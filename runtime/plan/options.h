#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/graph/constant_pool.h"
#include "runtime/kernels/workspace.h"

namespace graphd::runtime {

// Which optimisations are on. None of them changes a result by more than rounding.
class Passes {
 public:
  Passes() = default;
  // Takes the names of passes, or "all". Fails on any other.
  static Passes Without(std::vector<std::string> names);

  bool On(std::string_view pass) const;
  bool operator==(const Passes&) const = default;

 private:
  std::vector<std::string> off_;
};

inline constexpr std::string_view kFoldPass = "fold";
inline constexpr std::string_view kSimplifyPass = "simplify";
inline constexpr std::string_view kMergePass = "merge";
inline constexpr std::string_view kImagesPass = "images";
inline constexpr std::string_view kReusePass = "reuse";
inline constexpr std::string_view kBatchPass = "batch";
inline constexpr std::string_view kSmallLoopPass = "small_loop";
inline constexpr std::string_view kRowTilesPass = "row_tiles";

struct PlanOptions {
  const Passes& passes;
  ConstantPool& constants;
  // For folding constants.
  const kernels::Workspace& workspace;
  // The steps will run in an order that the client chooses.
  bool partial = false;
};

}  // namespace graphd::runtime
