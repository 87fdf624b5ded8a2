#pragma once

#include <absl/functional/function_ref.h>

#include <filesystem>
#include <string_view>

#include "runtime/core/error.h"

// What counts as a finding, besides a sanitizer's report.
namespace graphd::fuzz {

[[noreturn]] void Found(std::string_view what);

// Returns whether `work` succeeded. It may refuse its input, but with an Error that blames it.
bool Attempt(absl::FunctionRef<void()> work);

// While this lives, a few seconds of processor time are a finding. libFuzzer's own limit goes by
// the clock, which says little on a busy machine.
class HangWatch {
 public:
  HangWatch();
  ~HangWatch();
};

// An empty folder of this process's own, which goes with it.
const std::filesystem::path& ScratchFolder();
std::filesystem::path ScratchFile(std::string_view name, std::string_view contents);

}  // namespace graphd::fuzz
